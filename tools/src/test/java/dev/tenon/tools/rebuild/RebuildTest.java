package dev.tenon.tools.rebuild;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.change.Journal;
import dev.tenon.engine.change.OutputSpans;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.pipeline.StateEraser;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.engine.pipeline.StateReset;
import dev.tenon.state.Store;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.wiring.Engines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Replay, reset and refresh over files and events, on a state that is whole and on one that is divided. */
@ParameterizedClass
@ValueSource(ints = {1, 3})
class RebuildTest {
    private static final String PIPELINE = """
            name: %s
            shards: %d
            sources:
              a: {columns: {k: long, ts: timestamp(millis)}, time: ts, watermark: 1s, from: %s}
              b: {columns: {k: long, ts: timestamp(millis)}, time: ts, watermark: 1s, from: %s}
            tables:
              t: {columns: {k: long, v: string}, key: [k], from: %s}
            query: |
              SELECT a.k, b.k AS paid, t.v, a.ts FROM a
              LEFT JOIN b ON b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND
              LEFT JOIN t ON t.k = a.k
            to: {file: out.jsonl}
            """;
    private static final String ARCHIVE = "archive: {file: all.jsonl}\n";
    private static final String REFRESH = "refresh @p.yaml" + Live.REDIS;
    private static final String RESET = "reset @p.yaml" + Live.REDIS;
    private static final String RUN = "run @p.yaml" + Live.REDIS;
    private static final String FIRST = result(1, "1", "\"one\"", "00:10");
    private static final String SECOND_UNPAID = result(2, "null", "null", "00:20");
    private static final String SECOND_PAID = result(2, "2", "null", "00:20");
    private static final String THIRD = result(3, "3", "null", "01:00");

    @Parameter
    int shards;

    private final String name = Live.freshName();
    private Desk desk;

    @BeforeEach
    void writeFiles(@TempDir Path folder) {
        desk = new Desk(folder)
                .lines("a.csv", "k,ts", "1,10000", "2,20000", "3,60000")
                .lines("b.jsonl", "{'k':1,'ts':11000}", "{'k':3,'ts':61000}", "{'k':2,'ts':21000}")
                .lines("t.jsonl", "{'k':1,'v':'one'}");
    }

    @Test
    void aRefreshChangesNothingWithoutYesAndThenRebuildsUnderAnotherQuery() {
        desk.write("p.yaml", overFiles()).tenon(RUN).succeeded();
        desk.write("p.yaml", overFiles().replace("LEFT JOIN b", "JOIN b"))
                .write(
                        "next.yaml",
                        "{name: next, sources: {s: {columns: {k: long}, from: {file: out.jsonl}}}, query: SELECT * FROM s, to: {file: gold.jsonl}}")
                .write(
                        "last.yaml",
                        "{name: last, sources: {s: {columns: {k: long}, from: {file: gold.jsonl}}}, query: SELECT * FROM s}");

        assertThat(desk.tenon(REFRESH).status()).isEqualTo(2);
        assertThat(desk.tenon(REFRESH + " --yes --dry-run").succeeded().out())
                .contains("out.jsonl has 3 rows", "next (next.yaml), last (last.yaml)");
        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD);

        assertThat(desk.tenon(REFRESH + " --yes --json").succeeded().lines())
                .singleElement()
                .asString()
                .contains("\"results\":2", "\"done\":true");
        assertThat(target()).containsExactlyInAnyOrder(FIRST, THIRD);
        assertThat(desk.tenon(RUN).succeeded().err()).contains("has already finished");
        assertThat(new StateAccess(Live.STORES.of(name)).history())
                .extracting(Journal.Entry::kind)
                .startsWith("definition", "definition")
                .endsWith("refresh");
    }

    @Test
    void aFileThatHasLostItsOldRowsIsRefusedUnlessTheLossIsAccepted() {
        desk.write("p.yaml", overFiles()).tenon(RUN).succeeded();
        desk.lines("a.csv", "k,ts", "3,60000").lines("b.jsonl", "{'k':3,'ts':61000}");

        Desk.Done refused = desk.tenon(REFRESH + " --yes");

        assertThat(refused.status()).isOne();
        assertThat(refused.err())
                .contains(
                        "a: the target covers 1970-01-01T00:00:10Z to",
                        "b.jsonl was read up to line 3, and now ends at line 1");
        assertThat(target()).hasSize(3);
        desk.tenon(REFRESH + " --yes --accept-loss").succeeded();
        assertThat(target()).containsExactly(THIRD);
    }

    @Test
    void filesThatAreGoneComeFromTheArchive() throws IOException {
        desk.write("p.yaml", overFiles() + ARCHIVE).tenon(RUN).succeeded();
        for (String file : List.of("a.csv", "b.jsonl", "t.jsonl", "out.jsonl")) {
            Files.delete(desk.path(file));
        }

        desk.tenon(REFRESH + " --yes").succeeded();
        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD);
        desk.tenon(REFRESH + " --yes --with-late").succeeded();
        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_PAID, THIRD);
        assertThat(desk.read("all.jsonl")).hasSize(7);
    }

    @Test
    void aRehearsalComparesAndLeavesAllAsItWas() {
        desk.write("p.yaml", overFiles()).tenon(RUN).succeeded();
        long stateVersion = Live.STORES.of(name).head(0, 0).stateVersion();

        assertThat(desk.tenon(REFRESH + " --rehearse @one").succeeded().out())
                .contains("recovery took")
                .endsWith("\nequal\n");
        Desk.Done changed = desk.lines("t.jsonl", "{'k':1,'v':'uno'}").tenon(REFRESH + " --rehearse @two");

        assertThat(changed.status()).isOne();
        assertThat(changed.out()).contains("only in two/out.jsonl: 1 row");
        assertThat(desk.tenon(REFRESH + " --rehearse @.").status()).isEqualTo(2);
        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD);
        assertThat(Live.STORES.of(name).head(0, 0).stateVersion()).isEqualTo(stateVersion);
        assertThat(RedisServer.shared().cli("keys", "*rehearsal*")).doesNotContain(name);
    }

    @Test
    void aReplayGivesWhatTheRunMissedWithinItsSpan() {
        desk.write("p.yaml", overFiles() + ARCHIVE).tenon(RUN).succeeded();
        List<String> records = new ArrayList<>(desk.read("all.jsonl"));
        records.addAll(List.copyOf(records));
        Collections.shuffle(records, new Random(1));
        desk.write("all.jsonl", String.join("\n", records));

        assertThat(desk.tenon("replay @p.yaml").succeeded().lines())
                .containsExactlyInAnyOrder(FIRST, SECOND_PAID, THIRD);
        assertThat(desk.tenon("replay @p.yaml --from 1970-01-01T00:00:20Z --to 1970-01-01T00:00:20.5Z")
                        .succeeded()
                        .lines())
                .containsExactly(SECOND_PAID);
        assertThat(desk.tenon("replay @p.yaml --to 1970-01-01T00:00:20Z")
                        .succeeded()
                        .lines())
                .containsExactly(FIRST);
        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD);
    }

    @Test
    void aResetKeepsTheTargetAndTheNextRunAddsToIt() {
        desk.write("p.yaml", overFiles()).tenon(RUN).succeeded();
        assertThat(desk.tenon(RESET).status()).isEqualTo(2);
        assertThat(desk.tenon(RUN).err()).contains("has already finished");

        assertThat(desk.tenon(RESET + " --to 1970-01-01T00:01:00Z --yes")
                        .succeeded()
                        .out())
                .contains("from line 4 of a.csv", "duplicates:");
        desk.tenon(RUN).succeeded();
        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD, THIRD);

        desk.tenon(RESET + " --yes").succeeded();
        desk.tenon(RUN).succeeded();
        assertThat(target()).containsExactlyInAnyOrder(FIRST, FIRST, SECOND_UNPAID, SECOND_UNPAID, THIRD, THIRD, THIRD);
    }

    @Test
    void aResetOfOneSourceKeepsTheRestOfTheState() {
        desk.write("p.yaml", overFiles().replaceAll("(?m)^.*LEFT JOIN b.*\n|b.k AS paid, ", ""))
                .tenon(RUN)
                .succeeded();
        desk.lines("t.jsonl");

        desk.tenon(RESET + " --source a --yes").succeeded();
        desk.tenon(RUN).succeeded();

        assertThat(target()).hasSize(6).filteredOn(row -> row.contains("one")).hasSize(2);
    }

    @Test
    void eventsWithNoArchiveCannotBeRefreshed() {
        try (Live live = new Live(desk.write("p.yaml", overEvents()).pipeline("p.yaml"))) {
            postAll(live);
        }

        Desk.Done refused = desk.tenon(REFRESH + " --yes");

        assertThat(refused.status()).isOne();
        assertThat(refused.err()).contains("a: 3 of the 3 inputs that it has had are gone", "there is no archive");
    }

    @Test
    void aRunningReplicaGoesOnWithTheRefreshedStateAndKnowsItsEvents() {
        try (Live live = new Live(desk.write("p.yaml", overEvents() + ARCHIVE).pipeline("p.yaml"))) {
            postAll(live);
            desk.write("out.jsonl", "");

            desk.tenon(REFRESH + " --yes").succeeded();
            assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD);

            live.post("a", "a3", "{'k':3,'ts':60000}")
                    .post("b", "b4", "{'k':3,'ts':62000}")
                    .tick();
            assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID, THIRD, THIRD);
            assertThat(live.engine.status().sources().get("a").duplicate()).isOne();
        }
    }

    @Test
    void anInterruptedRefreshStopsReplicasAndStillKnowsWhatMustNotBeLost() {
        Pipeline pipeline = desk.write("p.yaml", overEvents() + ARCHIVE).pipeline("p.yaml");
        Store store = Live.STORES.of(name);
        try (Live live = new Live(pipeline)) {
            postAll(live);
            StateHistory past = new StateHistory(pipeline, store);
            new StateEraser(store, shards).erase();
            assertThat(live.engine.status().stopped()).contains("vanished");

            new StateReset(pipeline, store, Journal.Kind.REFRESH)
                    .begin(past, Set.of(), fenced -> Engines.forReading(pipeline, fenced));

            assertThatThrownBy(() -> live.post("a", "a9", "{'k':9,'ts':70000}"))
                    .hasMessageContaining("run tenon refresh again");
            List<String> records = desk.read("all.jsonl");
            desk.write(
                    "all.jsonl",
                    records.stream()
                            .filter(record -> !record.contains("\"b1\""))
                            .collect(Collectors.joining("\n")));
            assertThat(desk.tenon(REFRESH + " --yes").err()).contains("b: 1 of the 3 inputs that it has had is gone");

            desk.write("all.jsonl", String.join("\n", records))
                    .tenon(REFRESH + " --yes")
                    .succeeded();
            assertThat(live.post("a", "a9", "{'k':9,'ts':70000}")
                            .engine
                            .status()
                            .stopped())
                    .isNull();
        }
    }

    @Test
    void aCutoverOutlivesARefresh() {
        try (Live live = new Live(desk.write("p.yaml", overEvents() + ARCHIVE).pipeline("p.yaml"))) {
            new StateAccess(Live.STORES.of(name)).amendEach(transaction -> {
                OutputSpans.set(transaction.header(), 50_000_000, false);
                return true;
            });
            postAll(live);
        }

        desk.tenon(REFRESH + " --yes").succeeded();

        assertThat(target()).containsExactlyInAnyOrder(FIRST, SECOND_UNPAID);
    }

    private static void postAll(Live live) {
        live.post("t", "t1", "{'op':'r','after':{'k':1,'v':'one'},'source':{'snapshot':'last','ts_ms':1}}")
                .post("a", "a1", "{'k':1,'ts':10000}")
                .post("a", "a2", "{'k':2,'ts':20000}")
                .post("a", "a3", "{'k':3,'ts':60000}")
                .post("b", "b1", "{'k':1,'ts':11000}")
                .post("b", "b3", "{'k':3,'ts':61000}")
                .tick()
                .post("b", "b2", "{'k':2,'ts':21000}");
    }

    private String overFiles() {
        return PIPELINE.formatted(name, shards, "{file: a.csv}", "{file: b.jsonl}", "{file: t.jsonl}");
    }

    private String overEvents() {
        return PIPELINE.formatted(
                name, shards, "{cloudevents: {type: a}}", "{cloudevents: {type: b}}", "{cloudevents: {type: t}}");
    }

    private List<String> target() {
        return desk.read("out.jsonl");
    }

    private static String result(int key, String paid, String value, String minutes) {
        return "{\"k\":%d,\"paid\":%s,\"v\":%s,\"ts\":\"1970-01-01T00:%sZ\"}".formatted(key, paid, value, minutes);
    }
}
