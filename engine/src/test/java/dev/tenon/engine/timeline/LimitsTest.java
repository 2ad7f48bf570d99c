package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.snapshot;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.state.Refusal;
import dev.tenon.state.keyed.Tuning;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Full state, and sinks that do not take what they are given. */
class LimitsTest extends OnBothStores {
    @Test
    void fullStateAdmitsOnlyTheSourceThatTheWatermarkWaitsForAndRecovers() {
        timeline(file(LEFT_JOIN))
                .with(Settings.of(Duration.ZERO, Duration.ZERO, 500, Long.MAX_VALUE))
                .send(Stream.concat(
                        IntStream.range(0, 100).mapToObj(i -> row("b" + i, 0)),
                        Stream.of(row("b-on", 20).key(2L))))
                .expectRefusal(it -> it.send(row("b-more", 21)), Refusal.Reason.STATE_FULL, "500 bytes", "--max-state")
                .send(row("a1", 20).key(3L))
                .tick()
                .expectStateRows(2)
                .crashAndRestart()
                .send(row("b-more", 21))
                .expectCounts("b", 102, 0, 0, 0);
    }

    @Test
    void theExcessOfAFullKeyIsRejectedWhileOthersPassAndUntilItsRowsAreDue() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .with(keyRows(50))
                .send(IntStream.range(0, 50).mapToObj(i -> row("b" + i, i)))
                .send(row("b50", 50))
                .expect("rejected b50")
                .send(IntStream.range(0, 5000)
                        .mapToObj(i -> row("b-other" + i, 50).key(10L + i)))
                .send(row("b51", 50), row("a1", 2).key(2L))
                .expect("rejected b51")
                .tick()
                .send(row("b52", 50), row("b53", 50), row("b54", 50))
                .expect("rejected b54")
                .expectCounts("b", 5052, 0, 0, 3);
        assertThat(new String(timeline.taken.get(0).json(), UTF_8)).contains("50 rows", "TENON_MAX_KEY_ROWS");
    }

    @Test
    void aFullKeyDoesNotStopATickFromPassingRowsOn() {
        timeline(file(LEFT_JOIN + " LEFT JOIN c ON c.k = a.k * 0 AND c.ts BETWEEN a.ts AND a.ts + INTERVAL '1' HOUR"))
                .with(keyRows(1))
                .send(row("a1", 0), row("a2", 0).key(2L))
                .send(row("a3", 20).key(3L), row("b1", 20), row("c1", 20).key(0L))
                .tick()
                .expect("a1 NULL", "a2 NULL");
    }

    @Test
    void aResultWhoseEscapedTextIsOverTheLimitIsRejectedWhileOthersPass() {
        Timeline timeline = timeline(file("SELECT a.id, a.v FROM a WHERE a.k = 1"))
                .with(EngineSettings.from(Map.of("TENON_MAX_RESULT_BYTES", "1KB")))
                .send(row("a1", 0).value("\u0001".repeat(200)), row("a2", 0).value("x".repeat(1000)));

        assertThat(timeline.taken)
                .map(Output::kind)
                .containsExactlyInAnyOrder(Output.Kind.REJECTED, Output.Kind.RESULT);
        assertThat(timeline.taken)
                .map(output -> new String(output.json(), UTF_8))
                .anySatisfy(report -> assertThat(report).contains("a1", "TENON_MAX_RESULT_BYTES"));
    }

    private static EngineSettings keyRows(long rows) {
        return EngineSettings.from(Map.of("TENON_MAX_KEY_ROWS", Long.toString(rows)));
    }

    @Test
    void fullStateAdmitsTableChanges() {
        timeline(file(LOOKUP))
                .with(Settings.of(Duration.ZERO, Duration.ZERO, 100, Long.MAX_VALUE))
                .send(row("a" + "1".repeat(100), 0))
                .expectRefusal(it -> it.send(row("a2", 0)), Refusal.Reason.STATE_FULL, "over its limit")
                .send(snapshot(1, "ann", 0), ready())
                .tick()
                .expect("a" + "1".repeat(100) + " ann")
                .send(row("a2", 0))
                .expect("a2 ann");
    }

    @Test
    void aSourceThatIsRefusedForRoomIsNotIdle() {
        timeline(idleAfter("5s", file(LEFT_JOIN)))
                .with(Settings.of(Duration.ZERO, Duration.ZERO, 1, Long.MAX_VALUE))
                .send(row("a1", 0), row("b1", 2))
                .expect("a1 b1")
                .after(60)
                .tick()
                .expectWatermark(2);
    }

    @Test
    void aSinkThatIsDownFillsTheOutboxAndGetsEverythingAfterwards() {
        Timeline timeline =
                timeline(file(LEFT_JOIN)).with(Settings.of(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE, 60));
        timeline.sink = outputs -> {
            throw new IllegalStateException("connection refused");
        };
        timeline.send(row("a1", 0), row("b1", 0))
                .send(row("b2", 0))
                .expectRefusal(it -> it.send(row("b3", 0)), Refusal.Reason.SINK_BEHIND, "outbox is full")
                .crashAndRestart()
                .expectRefusal(it -> it.send(row("b3", 0)), Refusal.Reason.SINK_BEHIND, "outbox is full")
                .expectRefusal(Timeline::tick, Refusal.Reason.SINK_BEHIND, "connection refused")
                .expectNothing()
                .then(() -> timeline.sink = outputs -> Sink.Delivery.ACCEPTED)
                .tick()
                .expect("a1 b1", "a1 b2")
                .expectStatus(Status::outboxBytes, 0)
                .send(row("b3", 0))
                .expect("a1 b3");
    }

    @Test
    void aSweepStopsOnceASinkThatIsDownHasFilledTheOutbox() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .with(Settings.of(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE, 60))
                .tuned(new Tuning(4, 1 << 20, 4, 4, 64, 1 << 20));
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "down");
        timeline.send(IntStream.range(0, 100).mapToObj(i -> row("a" + i, i).key((long) i)));

        for (int tick = 0; tick < 3; tick++) {
            timeline.expectRefusal(it -> it.tickAt(100_000), Refusal.Reason.SINK_BEHIND, "outbox");
            timeline.expectRefusal(Timeline::tick, Refusal.Reason.SINK_BEHIND, "down");
        }
        assertThat(timeline.engine.status().stateRows())
                .as("rows that are not swept yet")
                .isGreaterThan(80);

        timeline.sink = outputs -> Sink.Delivery.ACCEPTED;
        assertThat(timeline.tick().news()).hasSize(100);
    }

    @Test
    void aRequestTakesOverWhatAnEarlierOneLeft() {
        Timeline timeline = timeline(file(LEFT_JOIN));
        timeline.sink = outputs -> new Sink.Delivery(outputs.subList(1, outputs.size()), List.of(), "busy");
        timeline.send(row("a1", 0), row("b1", 0), row("b2", 0))
                .expect("a1 b1")
                .then(() -> timeline.sink = outputs -> Sink.Delivery.ACCEPTED)
                .after(1)
                .send(row("b2", 0))
                .expect("a1 b2")
                .expectStatus(Status::outboxBatches, 0);
    }

    @Test
    void anOutputThatIsRefusedForGoodIsSetAsideAndBlocksNothing() {
        Timeline timeline = timeline(file(LEFT_JOIN));
        timeline.sink = outputs -> new Sink.Delivery(
                List.of(),
                outputs.stream()
                        .filter(output -> Timeline.describe(output).equals("a1 b1"))
                        .toList(),
                "400");
        timeline.send(row("a1", 0), row("b1", 0), row("b2", 0))
                .tick()
                .expect("a1 b2")
                .expectStatus(Status::deadLetterCount, 1)
                .expectStatus(Status::outboxBatches, 0);
    }
}
