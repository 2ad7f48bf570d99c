package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Changes.ask;
import static dev.tenon.engine.timeline.Changes.log;
import static dev.tenon.engine.timeline.Changes.put;
import static dev.tenon.engine.timeline.Changes.remove;
import static dev.tenon.engine.timeline.Event.heartbeat;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.truncate;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.TEMPORAL;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.operator.Key;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Status;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a table writes and keeps. */
class TableCostTest extends UnshardedAndSharded {
    private static Stream<Event> rows(int count, long from) {
        return LongStream.range(0, count).mapToObj(key -> put(key, "v" + key, log(from + key, (double) from)));
    }

    /** But for the one field by which each shard knows that its map is there. */
    private static long storedKeys(Timeline timeline) {
        return timeline.fieldsOf("table:t").stream()
                .filter(field -> field[0] != 31)
                .count();
    }

    @Test
    void aChangeWritesAsMuchWhateverItsKeysHistory() {
        Timeline timeline = timeline(file(TEMPORAL));
        long[] written = new long[2];
        int next = 0;
        for (int round = 0; round < 2; round++) {
            int versions = round == 0 ? 200 : 20_000;
            timeline.send(IntStream.range(next, versions).mapToObj(i -> update(1, "v" + i, i)));
            timeline.bytesWritten = 0;
            IntStream.range(versions, versions + 48).forEach(i -> timeline.send(update(1, "v" + i, i)));
            written[round] = timeline.bytesWritten;
            next = versions + 48;
        }

        assertThat(written[1]).isLessThan(2 * written[0]).isLessThan(48 * 1000);
        timeline.crashAndRestart().bytesRead = 0;
        timeline.send(row("a1", 12_345.5), row("a2", 3)).tick().expect("a1 v12345", "a2 v3");
        assertThat(timeline.bytesRead).isLessThan(10_000);
    }

    @Test
    void theVersionsOfAKeyThatHasGoneQuietAreRemovedToo() {
        Timeline timeline =
                timeline(file(TEMPORAL)).send(IntStream.range(0, 1000).mapToObj(i -> update(1, "v" + i, i)));

        timeline.send(heartbeat(2000), row("a1", 1500)).after(10).tick().expect("a1 v999");

        assertThat(timeline.fieldsOf("versions:t")).isEmpty();
        assertThat(timeline.table().bytes()).isBetween(1L, 60L);
    }

    @Test
    void aTruncateFreesItsRowsAndTheirIndexEntries() {
        Timeline timeline = timeline(file(LOOKUP.replace("t.k = a.k", "t.id = a.v AND a.k > 0")))
                .send(rows(3000, 1));
        String index =
                "index:0:" + Long.toHexString(Key.ofValues(new Object[] {"v7"}).digest());
        assertThat(timeline.fieldsOf(index)).isNotEmpty();

        timeline.send(truncate(5000)).tick();

        assertThat(storedKeys(timeline)).isZero();
        assertThat(timeline.fieldsOf(index)).isEmpty();
        timeline.expectStatus(Status::stateBytes, 0)
                .send(put(7, "v7", log(8, 1)), row("a1", 0).value("v7"))
                .expect("a1 NULL");
    }

    @Test
    void aTemporalTableKeepsTruncatedRowsWhileARowCanAskForThem() {
        Timeline timeline = timeline(file(TEMPORAL))
                .send(rows(100, 1))
                .send(truncate(500), row("a1", 499))
                .tick();

        assertThat(storedKeys(timeline.expect("a1 v1"))).isEqualTo(100);
        assertThat(storedKeys(
                        timeline.send(row("a2", 500), heartbeat(501)).tick().expect("a2 NULL")))
                .isZero();
    }

    @Test
    void aDeleteGoesOnceNothingCanOvertakeItAndALaterRepeatDoesNotReviveItsRow() {
        Timeline timeline = timeline(file(LOOKUP, "deduplicate: 1m"))
                .send(rows(100, 1))
                .send(LongStream.range(1, 100).mapToObj(key -> remove(key, log(1000 + key, 10))));

        assertThat(storedKeys(timeline.after(59).tick())).isEqualTo(100);
        assertThat(storedKeys(timeline.after(6).tick())).isEqualTo(1);
        Event repeat = put(7, "v7", log(8, 1));
        timeline.send(put(8, "anew", log(2000, 100)))
                .expectRefusal(it -> it.send(repeat), Refusal.Reason.PAUSED, "may have been deleted", "deduplicate")
                .resume(false)
                .send(repeat, ask("a1", 7), ask("a2", 8))
                .expect("rejected same", "a1 NULL", "a2 anew");
    }

    @Test
    void tablesThatAloneAreOverTheLimitStopThePipeline() {
        timeline(file(LOOKUP))
                .with(Settings.of(Duration.ZERO, Duration.ZERO, 10_000, Long.MAX_VALUE))
                .send(rows(100, 1))
                .tick()
                .expectRefusal(
                        it -> it.send(rows(1000, 1000)).tick(), Refusal.Reason.PAUSED, "tables alone", "--max-state")
                .with(EngineSettings.DEFAULT)
                .resume(false)
                .send(ask("a1", 1))
                .expect("a1 v1");
    }
}
