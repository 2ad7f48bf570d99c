package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Split;
import dev.tenon.state.ManualClock;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Watermarks, idleness, lateness and duplicates. */
class TimeTest extends UnshardedAndSharded {
    private static final String IDLE = idleAfter("5s", file(LEFT_JOIN));

    @Test
    void withoutIdleTheJoinWaitsAndNamesTheSource() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .after(3600)
                .tick()
                .expectNothing()
                .expectNoWatermark("b");
    }

    @Test
    void anIdleSourcesWatermarkMovesOneSecondPerSecond() {
        timeline(IDLE)
                .send(row("a1", 0))
                .after(4)
                .tick()
                .expectNoWatermark("b")
                .after(1)
                .tick()
                .expectWatermark(0)
                .after(10)
                .tick()
                .expectWatermark(10)
                .expectNothing()
                .after(1)
                .tick()
                .expect("a1 NULL");
    }

    @Test
    void aDeliveryEndsIdleness() {
        timeline(IDLE)
                .tickAt(0)
                .after(7)
                .tick()
                .expectWatermark(2)
                .send(row("b1", 3))
                .after(4)
                .tick()
                .expectWatermark(3);
    }

    @Test
    void downTimeIsNotIdleness() {
        timeline(IDLE)
                .tickAt(0)
                .after(3)
                .tick()
                .after(3600)
                .crashAndRestart()
                .tick()
                .expectWatermark(0)
                .after(3)
                .tick()
                .expectWatermark(1);
    }

    @Test
    void sleepBetweenScheduledTicksIsRunningTimeButAMissedTickIsNot() {
        timeline(IDLE)
                .with(Settings.of(Duration.ZERO, Duration.ofMinutes(1), Long.MAX_VALUE, Long.MAX_VALUE))
                .tickAt(0)
                .after(60)
                .crashAndRestart()
                .tick()
                .expectWatermark(55)
                .after(120)
                .crashAndRestart()
                .tick()
                .expectWatermark(55);
    }

    @Test
    void twoCoordinatorsCountTimeOnce() {
        Timeline timeline = timeline(IDLE).tickAt(0);
        Engine other = timeline.newReplica();
        timeline.after(8).tick().on(other).tick().expectWatermark(3);
    }

    @Test
    void timeInWhichAnotherReplicaRefusedForTheSinkIsNotIdleness() {
        Timeline timeline = timeline(IDLE)
                .with(Settings.of(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE, 1))
                .tickAt(0);
        Engine coordinator = timeline.engine;
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "busy");
        timeline.crashAndRestart()
                .send(row("a1", 0), row("b1", 0))
                .expectRefusal(it -> it.send(row("b2", 1)), Refusal.Reason.SINK_BEHIND, "outbox is full")
                .after(60)
                .then(() -> timeline.sink = outputs -> Sink.Delivery.ACCEPTED)
                .on(coordinator)
                .tick()
                .expectWatermark(0)
                .send(row("b2", 1))
                .expect("a1 b1", "a1 b2");
    }

    @Test
    void timeThatATickSpendsOnAFullOutboxIsNotIdleness() {
        Timeline timeline = timeline(IDLE)
                .with(Settings.of(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE, 1))
                .tickAt(0);
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "busy");
        timeline.send(row("a1", 0), row("b1", 0));
        timeline.sink = outputs -> {
            timeline.after(30);
            return Sink.Delivery.ACCEPTED;
        };
        timeline.tick().expect("a1 b1").expectWatermark(0);
    }

    @Test
    void theRedeliveryWindowHoldsTheWatermarkBackInRunningTime() {
        timeline(file(LEFT_JOIN))
                .with(Settings.of(Duration.ofSeconds(30), Duration.ZERO, Long.MAX_VALUE, Long.MAX_VALUE))
                .send(row("a1", 0))
                .tickAt(100)
                .after(29)
                .tick()
                .after(3600)
                .crashAndRestart()
                .tick()
                .expectNothing()
                .send(row("b1", 1).key(2L))
                .expectNothing()
                .after(1)
                .tick()
                .expectWatermark(100)
                .expect("a1 NULL");
    }

    @Test
    void aRowAtTheWatermarkIsAcceptedAndOneBeforeItGoesWholeToTheLateOutput() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .tickAt(100)
                .send(row("a1", 99).value("x"), row("a2", 100))
                .expect("late a1")
                .expectCounts("a", 2, 0, 1, 0);
        assertThat(new String(timeline.taken.get(0).json(), UTF_8)).isEqualTo("""
                {"source":"a","id":"a1","row":{"id":"a1","k":1,"v":"x","ts":"2020-01-01T00:01:39Z"},\
                "watermark":"2020-01-01T00:01:40Z"}""");
    }

    @Test
    void aRowFromAFastClockOrWithNoTimeIsRejectedAndMovesNothing() {
        timeline(file(LEFT_JOIN))
                .send(
                        row("a1", 0).time(ManualClock.START + 3600 * ManualClock.SECOND + 1),
                        row("a2", 0).time(null),
                        row("b1", 50))
                .expect("rejected a1", "rejected a2")
                .tick()
                .expectNoWatermark("a")
                .send(row("a2", 0).time(null))
                .expectNothing()
                .expectCounts("a", 0, 1, 0, 2);
    }

    @Test
    void aDuplicateIsKnownOnAnyReplicaUntilItsTimeIsUpAndThenItIsLate() {
        timeline(file(LEFT_JOIN, "deduplicate: 1m"))
                .send(row("a1", 0), row("b1", 0), row("a1", 0))
                .expect("a1 b1")
                .crashAndRestart()
                .tickAt(20)
                .after(59)
                .tick()
                .send(row("a1", 0))
                .expectNothing()
                .tickAt(30)
                .after(61)
                .tickAt(40)
                .send(row("a1", 0))
                .expect("late a1")
                .expectCounts("a", 4, 2, 1, 0);
    }

    @Test
    void anIdOutlivesDeduplicateWhileItsRowIsNotLate() {
        timeline(file(LEFT_JOIN, "deduplicate: 1m"))
                .send(row("a1", 0), row("b1", 0))
                .expect("a1 b1")
                .after(3600)
                .tick()
                .expectWatermark(0)
                .send(row("a1", 0))
                .expectNothing()
                .expectCounts("a", 1, 1, 0, 0);
    }

    @Test
    void aPipelineWithNoLateRowsGoesByDeduplicateAlone() {
        timeline(file(LOOKUP, "deduplicate: 1m"))
                .send(ready(), row("a1", 0))
                .expect("a1 NULL")
                .after(59)
                .tick()
                .send(row("a1", 0))
                .expectNothing()
                .after(61)
                .tick()
                .send(row("a1", 0))
                .expect("a1 NULL");
    }

    @Test
    void aFilesRowIsLateByTheEarlierRowsOfThatFileWithOrWithoutATick() {
        timeline(file(LEFT_JOIN))
                .send(
                        row("a1", 50).onLine(0),
                        row("b1", 0).onLine(0),
                        row("a2", 49).onLine(1),
                        row("b2", 1).onLine(1))
                .expect("late file:1");
    }

    @Test
    void aFileResumesAfterItsCommittedLines() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(row("a1", 50).onLine(0), row("b1", 50).onLine(0))
                .expect("a1 b1")
                .crashAndRestart();
        assertThat(timeline.engine.status().sources().get("a").offsets()).isEqualTo(Map.of("file", 1L));
        timeline.send(
                        row("a1", 50).onLine(0),
                        row("a2", 49).onLine(1),
                        row("a3", 50).onLine(2))
                .expect("late file:1", "a3 b1")
                .expectCounts("a", 2, 0, 1, 0);
    }

    @Test
    void aFileThatHasEndedHoldsNothingBack() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0).onLine(0), end("a"), row("b1", 11).onLine(0))
                .tick()
                .expect("a1 NULL")
                .send(end("b"))
                .tick()
                .expectStateRows(0);
    }

    @Test
    void onlyAPartitionWithUnreadRecordsHoldsTheWatermarkBackAndItIsNotIdle() {
        Timeline timeline = timeline(IDLE);
        Feed a = timeline.engine.pipeline().feed("a").orElseThrow();
        timeline.engine.watch(a, () -> Optional.of(Map.of("p0", 1L, "p1", 2L, "empty", 0L)));
        timeline.send(row("a1", 100).inPartition("p0", 0), row("a2", 5).inPartition("p1", 0), row("b1", 200))
                .after(60)
                .tick()
                .expectWatermark(5)
                .send(pipeline -> new Input.Advance(a, new Split("p1", false), 2))
                .tick()
                .expectWatermark(100);
    }

    @Test
    void aBacklogThatCannotBeReadHoldsTheWatermarkBack() {
        Timeline timeline = timeline(IDLE).tickAt(0);
        timeline.engine.watch(timeline.engine.pipeline().feed("a").orElseThrow(), Optional::empty);
        timeline.tickAt(100).after(60).tick().expectWatermark(0);
    }
}
