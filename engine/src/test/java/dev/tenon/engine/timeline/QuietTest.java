package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Sink;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which ticks may be left out. */
class QuietTest extends OnBothStores {
    private static final Duration LIMIT = Duration.ofMinutes(1);

    @Test
    void aPipelineRestsOnceATickHasFoundNothingToDo() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("a1", 0)).tickAt(1);
        assertThat(timeline.engine.idleVersion()).isEmpty();

        assertThat(timeline.tick().after(59).engine.idleVersion())
                .hasValue(timeline.store.head(0, 0).stateVersion());
        assertThat(timeline.after(1).engine.idleVersion()).isEmpty();
        assertThat(timeline.tick().engine.idleVersion()).isPresent();
        assertThat(timeline.send(row("b1", 2)).engine.idleVersion()).isEmpty();
    }

    @Test
    void itWakesToForgetIdsAndToRenewTtls() {
        Timeline ids = ticked(timeline(file(LEFT_JOIN, "deduplicate: 20s")));
        assertThat(ids.after(19).engine.idleVersion()).isPresent();
        assertThat(ids.after(2).engine.idleVersion()).isEmpty();

        Timeline ttls = ticked(timeline(file(LEFT_JOIN, "abandon-after: 640s")));
        assertThat(ttls.after(9).engine.idleVersion()).isPresent();
        assertThat(ttls.after(2).engine.idleVersion()).isEmpty();
    }

    @Test
    void oneThatCountsTimeNeverRests() {
        EngineSettings withWindow = Settings.of(Duration.ofSeconds(5), Duration.ZERO, Long.MAX_VALUE, Long.MAX_VALUE);
        assertThat(List.of(
                        timeline(idleAfter("1h", file(LEFT_JOIN))),
                        timeline(file("SELECT a.id AS x, b.id AS y FROM a JOIN b ON b.k = a.k", "retention: 1h")),
                        timeline(file(LEFT_JOIN)).with(withWindow)))
                .allSatisfy(timeline ->
                        assertThat(ticked(timeline).engine.idleVersion()).isEmpty());
    }

    @Test
    void unsentOutputKeepsItAwake() {
        Timeline timeline = ticked(timeline(file(LEFT_JOIN)));
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "down");
        timeline.send(row("b1", 2));
        for (int tick = 0; tick < 2; tick++) {
            timeline.expectRefusal(Timeline::tick, Refusal.Reason.SINK_BEHIND, "down");
            assertThat(timeline.engine.idleVersion()).isEmpty();
        }
    }

    @Test
    void withShardsTheTimerLeavesTheTicksToAnotherReplicaUntilThatStops() {
        Timeline timeline = timeline(file(LEFT_JOIN, "shards: 3")).send(row("a1", 0));
        Engine other = timeline.newReplica();
        other.tickOnTimer(LIMIT);

        timeline.tickAt(1).send(row("a-at-20", 20).key(-1L), row("b-at-20", 20).key(-2L));
        other.tickOnTimer(LIMIT);
        timeline.expectWatermark(1).expectNothing();

        other.tickOnTimer(LIMIT);
        timeline.expectWatermark(20).expect("a1 NULL");

        timeline.send(row("a-at-30", 30).key(-1L), row("b-at-30", 30).key(-2L));
        other.tickOnTimer(LIMIT);
        timeline.expectWatermark(30);
    }

    @Test
    void withShardsTheTimerLeavesAFewTicksToAReaderThatIsCatchingUp() {
        Timeline timeline = behindBy(1_000_000, Long.MAX_VALUE);
        for (int second = 1; second <= 4; second++) {
            readAndTickOnTimer(timeline, second).expectWatermark(0);
        }
        readAndTickOnTimer(timeline, 5).expectWatermark(5);

        readAndTickOnTimer(timeline, 6).expectWatermark(5);

        readAndTickOnTimer(behindBy(1000, Long.MAX_VALUE), 1).expectWatermark(1);
    }

    @Test
    void theTimerLeavesNoTickToAReaderThatIsRefusedForRoom() {
        Timeline timeline = behindBy(1_000_000, 200)
                .send(IntStream.rangeClosed(1, 50).mapToObj(i -> row("a" + i, 1).inPartition("p", i)))
                .expectRefusal(it -> it.send(row("b1", 101)), Refusal.Reason.STATE_FULL, "--max-state");
        timeline.engine.tickOnTimer(LIMIT);
        timeline.expectWatermark(1);
    }

    @Test
    void theTimerLeavesNoTickToAReaderWhoseOffsetsAreNotCounts() {
        Timeline timeline = behindBy(0, Long.MAX_VALUE);
        timeline.engine.watch(timeline.engine.pipeline().sources().get(0), () -> Optional.of(Map.of("p", 1L << 40)));
        readAndTickOnTimer(timeline, 1).expectWatermark(1);
    }

    @Test
    void theTimerLeavesNoTickToAReaderWithNoWatermarkToMove() {
        Timeline timeline =
                timeline(file("SELECT a.id AS x, b.id AS y FROM a JOIN b ON b.k = a.k", "retention: 1h", "shards: 3"));
        timeline.engine.watch(timeline.engine.pipeline().sources().get(0), new Partition(1_000_000));
        timeline.send(row("a1", 0).inPartition("p", 0)).tick().expectStateRows(1);
        timeline.after(7200).engine.tickOnTimer(LIMIT);
        timeline.expectStateRows(0);
    }

    @Test
    void theTimerLeavesNoTickOutWhileTicksFail() {
        Timeline timeline = timeline(
                ExpectationsTest.onA("expect: [{name: good, check: \"v <> 'bad'\", otherwise: fail}]") + "shards: 3");
        timeline.engine.watch(timeline.engine.pipeline().sources().get(0), new Partition(1_000_000));
        timeline.expectRefusal(it -> it.send(row("a1", 0).value("bad")), Refusal.Reason.PAUSED, "good");
        for (int leftOut = 0; leftOut < 4; leftOut++) {
            timeline.engine.tickOnTimer(LIMIT);
        }
        for (int tick = 0; tick < 2; tick++) {
            timeline.expectRefusal(it -> it.engine.tickOnTimer(LIMIT), Refusal.Reason.PAUSED, "good");
        }
    }

    private record Partition(long end) implements Backlog {
        @Override
        public Optional<Map<String, Long>> endOffsets() {
            return Optional.of(Map.of("p", end));
        }

        @Override
        public long recordsAfter(Map<String, Long> committed) {
            return end - committed.getOrDefault("p", 0L);
        }
    }

    private Timeline behindBy(long records, long maxStateBytes) {
        Timeline timeline = timeline(file(LEFT_JOIN, "shards: 3"))
                .with(Settings.of(Duration.ZERO, Duration.ZERO, maxStateBytes, Long.MAX_VALUE));
        timeline.engine.watch(timeline.engine.pipeline().sources().get(0), new Partition(records));
        return timeline.send(row("a0", 0).inPartition("p", 0), row("b0", 100)).tick();
    }

    private static Timeline readAndTickOnTimer(Timeline timeline, int second) {
        timeline.send(row("a" + second, second).inPartition("p", second)).engine.tickOnTimer(LIMIT);
        return timeline;
    }

    private static Timeline ticked(Timeline timeline) {
        return timeline.send(row("a1", 0)).tickAt(1).tick();
    }
}
