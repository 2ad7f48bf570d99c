package dev.tenon.delta.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.engine.Status;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadingTest {
    @TempDir
    Path home;

    private final Stores stores = new MemoryStores(Clock.SYSTEM);

    private Replica copy(String settings) throws IOException {
        return new Replica(home, stores, """
                name: copy
                sources:
                  events:
                    columns: {ID: long, part: string}
                    from: {delta: {path: events, %s}}
                query: SELECT id AS id, part FROM events
                """.formatted(settings)).follow();
    }

    private Lake events(String... partitionBy) {
        return new Lake(home.resolve("events"), Lake.EVENTS, partitionBy);
    }

    private static String row(long id, String part) {
        return "{'id':%d,'part':'%s'}".formatted(id, part);
    }

    @Test
    void theSnapshotComesFirstAndThenEachCommitOnceThroughRestartsAndCompactions() throws IOException {
        Lake events = events("part").append(Lake.event(9, "gone", 0));
        events.overwrite(Lake.event(1, "a b/%=", 1), Lake.event(2, "c", 2));
        try (Replica first = copy("").catchUp()) {
            events.append(Lake.event(3, "c", 3));
            assertThat(first.catchUp().results).containsExactlyInAnyOrder(row(1, "a b/%="), row(2, "c"), row(3, "c"));
        }
        assertThat(DeltaTables.compact(events.folder.path().toString(), 1 << 20))
                .isEqualTo(new DeltaTables.Compaction(2, 1, 4));
        events.append(Lake.event(4, "c", 4));

        try (Replica second = copy("").catchUp()) {
            assertThat(second.results).containsExactly(row(4, "c"));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "starting-version: 2",
        "starting-timestamp: 2024-03-01T10:00:11Z",
        "starting-timestamp: 2024-03-01T10:00:20Z"
    })
    void aStartLeavesOutEarlierCommits(String start) throws IOException {
        Lake events = events();
        for (int version = 1; version <= 3; version++) {
            events.append(Lake.event(version, "a", 0)).date(version, 10L * version);
        }

        try (Replica replica = copy(start).catchUp()) {
            assertThat(replica.results).containsExactly(row(2, "a"), row(3, "a"));
        }
    }

    @Test
    void aChangeStopsASourceUnlessItIsSkipped() throws IOException {
        events().append(Lake.event(1, "a", 1)).overwrite(Lake.event(1, "b", 1)).append(Lake.event(2, "a", 2));
        try (Replica strict = copy("starting-version: 0")) {
            assertThat(strict.awaitFailure())
                    .contains("events: version 2 of", "updates or deletes rows", "skip-change-commits: true");
            assertThat(strict.results).containsExactly(row(1, "a"));
        }

        try (Replica lenient = copy("skip-change-commits: true").catchUp()) {
            assertThat(lenient.results).containsExactly(row(2, "a"));
        }
    }

    @Test
    void whatIsVacuumedOrCleanedOutOfTheLogIsNamed() throws IOException {
        Lake events = events().append(Lake.event(1, "a", 1));
        Path first = events.files().get(0).path();
        events.overwrite();
        for (int version = 3; version <= 11; version++) {
            events.append(Lake.event(version, "a", version));
        }
        String path = events.folder.path().toString();
        assertThat(DeltaTables.earliestReplayableVersion(path)).isZero();
        Files.delete(first);
        try (Replica replica = copy("starting-version: 1")) {
            assertThat(replica.awaitFailure()).contains("version 1 of", "vacuumed", "from version 2 on");
        }
        for (int version = 0; version < 9; version++) {
            Files.delete(events.log(version, "json"));
        }
        try (Replica replica = copy("starting-version: 5")) {
            assertThat(replica.awaitFailure()).contains("version 5 of", "cleaned out of the log", "from version 9 on");
        }

        try (Replica replica = copy("starting-version: 9").catchUp()) {
            assertThat(replica.results).containsExactly(row(9, "a"), row(10, "a"), row(11, "a"));
        }
        assertThat(events.rows()).as("read from the checkpoint").hasSize(9);
    }

    @Test
    void aTableThatIsMissingDamagedOrMadeAnewIsReported() throws IOException {
        assertThatThrownBy(() -> copy("")).hasMessageContaining("there is no Delta table in");
        Lake events = events().append(Lake.event(1, "a", 1));
        Files.writeString(events.files().get(0).path(), "not Parquet at all");
        try (Replica replica = copy("")) {
            assertThat(replica.awaitFailure()).contains("cannot read the Delta table", ".parquet");
        }
        Files.move(events.folder.path(), home.resolve("old"));
        events().append(Lake.event(2, "a", 1));

        try (Replica replica = copy("")) {
            assertThat(replica.awaitFailure()).contains("is not the table that was read before", "tenon reset");
        }
    }

    private static String pairs(int shards) {
        String source = """
                  %1$s:
                    columns: {id: long, ts: timestamp}
                    time: ts
                    watermark: 0s
                    from: {delta: {path: %1$s}}
                """;
        return "name: pairs\nshards: " + shards + "\nsources:\n" + source.formatted("a") + source.formatted("b")
                + "query: SELECT a.id FROM a JOIN b ON a.id = b.id AND b.ts = a.ts";
    }

    private static List<String> seconds(int from, int to, IntFunction<String> part) {
        return IntStream.range(from, to)
                .mapToObj(id -> Lake.event(id, part.apply(id), id))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void filesOutOfTimeOrderMakeNoRowLateEvenAcrossARestart(int shards) throws IOException {
        int count = 3 * TableSplit.BATCH_ROWS;
        new Lake(home.resolve("a"), Lake.EVENTS, "part").append(seconds(0, count, id -> "p" + id % 2));
        Lake b = new Lake(home.resolve("b"), Lake.EVENTS)
                .append(seconds(count / 2, count, id -> ""))
                .append(seconds(0, count / 2, id -> ""));
        Replica first = new Replica(home, stores, pairs(shards));
        first.afterSend = () -> {
            first.afterSend = () -> {};
            b.append(seconds(count, count + 1, id -> ""));
        };
        try (first) {
            first.follow().await("the first results", () -> !first.results.isEmpty());
        }

        try (Replica second = new Replica(home, stores, pairs(shards)).follow().catchUp()) {
            second.results.addAll(first.results);
            assertThat(Set.copyOf(second.results)).hasSize(count).hasSameSizeAs(second.results);
            assertThat(second.engine.status().sources().values())
                    .extracting(Status.FeedStatus::late)
                    .containsOnly(0L);
            assertThat(second.engine.status().watermarkMicros())
                    .hasValue(ChronoUnit.MICROS.between(Instant.EPOCH, Lake.START.plusSeconds(count - 1)));
        }
    }

    @Test
    void aLargeSnapshotKeepsOnlyAFewBatchesInState() throws IOException {
        int count = 6 * TableSplit.BATCH_ROWS;
        new Lake(home.resolve("a"), Lake.EVENTS).append(seconds(0, count, id -> ""));
        new Lake(home.resolve("b"), Lake.EVENTS, "part").append(seconds(0, count, id -> "p" + (9 - id / 5000)));

        try (Replica replica = new Replica(home, stores, pairs(1)).follow().catchUp()) {
            assertThat(replica.results).hasSize(count);
            assertThat(replica.mostStateRows.get()).isLessThan(5L * TableSplit.BATCH_ROWS);
        }
    }

    private Replica probing(String start, String asOf) throws IOException {
        return new Replica(home, stores, """
                name: probing
                sources:
                  probes: {columns: {id: long, ts: timestamp}, time: ts, watermark: 1h}
                tables:
                  t:
                    columns: {id: long, part: string}
                    key: [id]
                    from: {delta: {path: events, %s}}
                query: SELECT p.id, t.part FROM probes p JOIN t %s ON t.id = p.id
                """.formatted(start, asOf)).follow();
    }

    @Test
    void aTableIsFollowedThroughUpdatesAndDeletes() throws IOException {
        Lake table = events("part")
                .append(
                        Lake.event(1, "same", 0),
                        Lake.event(2, "old", 0),
                        Lake.event(3, "gone", 0),
                        "{'part':'keyless'}");
        try (Replica replica = probing("", "").catchUp()) {
            table.overwrite(Lake.event(1, "same", 5), Lake.event(2, "new", 0), Lake.event(4, "added", 0));
            replica.catchUp().send("{'id':1,'ts':0}", "{'id':2,'ts':0}", "{'id':3,'ts':0}", "{'id':4,'ts':0}");

            assertThat(replica.results).containsExactly(row(1, "same"), row(2, "new"), row(4, "added"));
            assertThat(replica.others).singleElement().asString().contains("column id: it is NULL");
            assertThat(replica.engine.status().tables().get("t").accepted())
                    .as("3 rows and 3 changes")
                    .isEqualTo(6);
        }
    }

    @Test
    void aTemporalJoinSeesEachVersionFromItsCommitOnAndAQuietTableHoldsNothingBack() throws IOException {
        Lake table = events().append(Lake.event(1, "silver", 0))
                .overwrite(Lake.event(1, "gold", 0))
                .overwrite();
        for (int version = 1; version <= 3; version++) {
            table.date(version, 10L * version);
        }
        try (Replica replica = probing("starting-version: 1", "FOR SYSTEM_TIME AS OF p.ts")) {
            replica.send(Lake.event(1, "", 19), Lake.event(1, "", 20), Lake.event(1, "", 30), Lake.event(1, "", 99));
            replica.await("no probe waits", () -> replica.engine.status().stateRows() == 0);

            assertThat(replica.results).containsExactlyInAnyOrder(row(1, "silver"), row(1, "gold"));
        }
    }
}
