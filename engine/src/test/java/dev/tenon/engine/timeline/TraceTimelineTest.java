package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.heartbeat;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.WITHIN_TEN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.operator.Trace;
import dev.tenon.engine.Input;
import dev.tenon.engine.Sink;
import dev.tenon.state.Refusal;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which event's trace an output bears. A trace is named by its parent's number. */
class TraceTimelineTest extends UnshardedAndSharded {
    @Test
    void aMatchBearsTheTraceOfItsLastRowThatHasOneThroughWaitsCrashesAndTheOutbox() {
        Timeline timeline = timeline(file("SELECT a.id AS x, b.id AS y FROM a LEFT JOIN b ON " + WITHIN_TEN
                        + " LEFT JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k + 1"))
                .send(update(2, "gold", 0), ready())
                .send(traced(row("a1", 1), 1, true), traced(row("a2", 1).key(2L), 2, true))
                .send(traced(row("a3", 1).key(3L), 3, true), row("a4", 1).key(4L))
                .crashAndRestart()
                .send(traced(row("b1", 2), 11, true), row("b2", 2).key(2L), heartbeat(100))
                .crashAndRestart();
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "busy");
        timeline.expectRefusal(waiting -> waiting.tickAt(100), Refusal.Reason.SINK_BEHIND, "busy");
        timeline.sink = outputs -> Sink.Delivery.ACCEPTED;

        timeline.crashAndRestart().after(60).tick().send(traced(row("a-late", 0), 5, true));

        assertThat(traces(timeline))
                .containsExactlyInAnyOrder("a1 b1: 11", "a2 b2: 2", "a3 NULL: 3", "a4 NULL: none", "late a-late: 5");
    }

    @Test
    void aTraceThatIsNotSampledGoesToAMatchAtOnceButIsNotKept() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(traced(row("a1", 1), 1, false), traced(row("a2", 1).key(2L), 2, false))
                .send(traced(row("b1", 2), 11, false))
                .tickAt(100);

        assertThat(traces(timeline)).containsExactlyInAnyOrder("a1 b1: 11", "a2 NULL: none");
    }

    private static Event traced(Event row, long parent, boolean sampled) {
        return pipeline -> {
            Input.StreamRow plain = (Input.StreamRow) row.to(pipeline);
            return new Input.StreamRow(
                    plain.feed(), plain.origin(), plain.values(), null, new Trace(-1, 7, parent, sampled ? 1 : 0));
        };
    }

    private static List<String> traces(Timeline timeline) {
        return timeline.taken.stream()
                .map(output -> Timeline.describe(output) + ": "
                        + (output.trace() == null ? "none" : output.trace().parent()))
                .toList();
    }
}
