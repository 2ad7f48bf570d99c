package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Problem;
import dev.tenon.engine.Sink;
import dev.tenon.engine.measure.Stalls;
import dev.tenon.state.Backend;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What keeps a pipeline from moving is in its state, where a replica that has just started finds it. */
@ParameterizedClass
@ValueSource(ints = {1, 3})
class ProblemsTest {
    @Parameter
    int shards;

    private Timeline timeline(String file) {
        return Timeline.on(Backend.MEMORY, "shards: " + shards + "\n" + file);
    }

    private static List<String> problems(Timeline timeline) {
        return timeline.newReplica().status().problems().stream()
                .map(problem -> problem.cause().word() + ": " + problem.text())
                .toList();
    }

    private static void expectProblem(Timeline timeline, String... words) {
        assertThat(problems(timeline)).singleElement().asString().contains(words);
    }

    @Test
    void aSinkThatIsDownAndTheRefusalsThatFollowAreProblemsUntilItIsBack() {
        Timeline timeline = timeline(file(LEFT_JOIN)).with(EngineSettings.from(Map.of("TENON_MAX_OUTBOX_BYTES", "10")));
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "it answered 503");
        timeline.send(row("a1", 0), row("b1", 0));
        assertThat(timeline.engine.status().problems())
                .map(Problem::cause)
                .containsExactly(Problem.Cause.REFUSING, Problem.Cause.SINK);

        timeline.sink = outputs -> Sink.Delivery.ACCEPTED;
        assertThat(problems(timeline.tick())).isEmpty();
    }

    @Test
    void ticksAreMissedOnlyOnceRowsHaveWaitedForTwoPeriodsAndHalfAMinute() {
        Timeline timeline = timeline(file(LEFT_JOIN));
        timeline.engine.ticksEvery(Duration.ofSeconds(5));
        assertThat(problems(timeline.send(row("a1", 0)).tick().after(3600)))
                .as("a tick would find nothing to do")
                .isEmpty();

        assertThat(problems(
                        timeline.send(row("a2", 1)).after(30).send(row("a3", 2)).after(10)))
                .isEmpty();
        expectProblem(timeline.after(1), "ticks: no tick has been made since", "coordinator");
        assertThat(problems(timeline.tick())).isEmpty();
    }

    @Test
    void whereTheClockMakesRowsDueTicksAreMissedThoughNothingComes() {
        Timeline timeline =
                timeline(idleAfter("1h", file(LEFT_JOIN))).send(row("a1", 0)).tick();

        assertThat(problems(timeline.after(150))).isEmpty();
        expectProblem(timeline.after(1), "ticks: ");
    }

    @Test
    void betweenScheduledRunsNoTickIsMissed() {
        Timeline timeline = timeline(idleAfter("1h", file(LEFT_JOIN))).with(EngineSettings.DEFAULT.countingEveryGap());

        assertThat(problems(timeline.send(row("a1", 0)).tick().after(86_400))).isEmpty();
    }

    @Test
    void aFeedThatIsOutOfReachOrNotReadIsAProblem() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("b1", 0));
        AtomicReference<Optional<Map<String, Long>>> ends = new AtomicReference<>(Optional.empty());
        timeline.engine.watch(timeline.engine.pipeline().sources().get(0), ends::get);
        expectProblem(timeline.tick(), "feed: a has been out of reach since");

        ends.set(Optional.of(Map.of("topic-0", 5L)));
        assertThat(problems(timeline.tick().after(60).tick())).isEmpty();
        expectProblem(timeline.after(1), "feed: a has unread records, and none has been read since");

        ends.set(Optional.of(Map.of("topic-0", 0L)));
        assertThat(problems(timeline.tick())).isEmpty();
    }

    @Test
    void aDatabaseNeedsAReaderThatHasNotFailed() {
        Timeline timeline = timeline("""
                sources:
                  s: {columns: {n: long}, from: database}
                query: SELECT n FROM s
                """);
        Feed feed = timeline.engine.pipeline().sources().get(0);
        timeline.engine.open();
        expectProblem(timeline, "feed: no process reads the database of s");

        assertThat(timeline.engine.lease("db").hold(Duration.ofSeconds(10))).isTrue();
        assertThat(problems(timeline)).isEmpty();
        timeline.engine
                .ingest(List.of(Stalls.readerFailed(feed, timeline.clock.nowMicros())))
                .join();
        expectProblem(timeline, "feed: the database of s has not been readable since");
        timeline.engine.ingest(List.of(Stalls.readerFailed(feed, 0))).join();
        expectProblem(timeline.after(11), "no process reads");
    }
}
