package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.heartbeat;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.TEMPORAL;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.state.Refusal;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What holds a watermark back beside its rows: Tenon's own refusals and the wall clock. */
class HeldWatermarkTest extends UnshardedAndSharded {
    private static void refuse(Timeline timeline, Event event) {
        timeline.failAfterCommits(0);
        assertThatThrownBy(() -> timeline.engine
                        .submit(List.of(event.to(timeline.engine.pipeline())))
                        .join())
                .hasCauseInstanceOf(Refusal.class);
        timeline.failAfterCommits(Integer.MAX_VALUE);
    }

    @Test
    void anEventThatWasRefusedIsNotLateWhenItComesAgainToAnotherReplica() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("a1", 0)).tickAt(0);
        refuse(timeline, row("b1", 5));
        timeline.tickAt(100)
                .expectWatermark(5)
                .expectNothing()
                .crashAndRestart()
                .after(20)
                .tick()
                .send(row("b1", 5))
                .tick()
                .expect("a1 b1")
                .expectWatermark(100);
    }

    @Test
    void aRetryThatNeverComesIsGivenUpOn() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("a1", 0)).tickAt(0);
        refuse(timeline, row("b1", 5));
        timeline.tickAt(100).after(29).tick().tick().expectWatermark(5);
        timeline.after(10).tick().tick().expectWatermark(100).expect("a1 NULL");
    }

    @Test
    void anEventThatWasRefusedButHasComeOrIsLateHoldsNothing() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("b1", 5)).tickAt(3);
        refuse(timeline, row("b1", 5));
        refuse(timeline, row("b2", 1));
        timeline.tickAt(100).expectWatermark(100);
    }

    @Test
    void aRefusedChangeIsNotOvertakenByTheRowsThatNeedIt() {
        Timeline timeline = timeline(file(TEMPORAL)).send(update(1, "old", 0), ready());
        refuse(timeline, update(1, "new", 5));
        timeline.send(row("a1", 7), row("a-at-50", 50), heartbeat(50))
                .tick()
                .expectNothing()
                .send(update(1, "new", 5))
                .tick()
                .expect("a1 new");
    }

    @Test
    void aFastClockMovesTheWatermarkNoFurtherThanTheWallClock() {
        Timeline timeline = timeline(file(LEFT_JOIN).replace("watermark: 0s", "watermark: 5s"));
        double now = (timeline.clock.nowMicros() - Event.MIDNIGHT) / 1e6;
        timeline.tickAt(now + 1800)
                .expectWatermark(now - 5)
                .send(row("a1", now), row("b1", now + 1))
                .expect("a1 b1")
                .tick();
        assertThat(timeline.engine.idleVersion()).isEmpty();
        timeline.after(60).tick().expectWatermark(now + 55);
    }

    @Test
    void anIdleSourceKeepsUpWithOneThatIsCatchingUp() {
        timeline(idleAfter("10s", file(LEFT_JOIN)))
                .tickAt(0)
                .after(11)
                .send(row("a1", 1000), row("a-at-5000", 5000))
                .tick()
                .expectWatermark(5000)
                .expect("a1 NULL");
    }
}
