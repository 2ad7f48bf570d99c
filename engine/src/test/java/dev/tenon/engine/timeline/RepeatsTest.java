package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.file;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A pipeline with no late rows has only its ids to tell a repeat by. */
class RepeatsTest extends UnshardedAndSharded {
    private static final String RETAINED = "SELECT a.id AS x, b.id AS y FROM a JOIN b ON b.k = a.k";

    @Test
    void aRepeatIsKnownWhileItsFirstIsKept() {
        timeline(file(RETAINED, "retention: 2h"))
                .send(row("a1", 0))
                .after(7000)
                .tick()
                .send(row("a1", 0), row("b1", 0))
                .expect("a1 b1")
                .expectCounts("a", 1, 1, 0, 0);
    }

    @Test
    void aRepeatIsKnownWhileItsFirstWaitsForATableAndThenIsKept() {
        timeline(file(LOOKUP.replace(" FROM", ", b.id AS z FROM") + " JOIN b ON b.k = a.k", "retention: 1h"))
                .send(row("a1", 0))
                .after(5000)
                .tick()
                .send(update(1, "t1", 0), ready())
                .tick()
                .after(3000)
                .tick()
                .send(row("a1", 0), row("b1", 0))
                .expect("a1 t1 b1");
    }

    @Test
    void aRepeatIsKnownForTheRedeliveryWindow() {
        timeline(file(LOOKUP))
                .with(Settings.of(Duration.ofHours(1), Duration.ZERO, Long.MAX_VALUE, Long.MAX_VALUE))
                .send(update(1, "t1", 0), ready(), row("a1", 0))
                .after(3500)
                .tick()
                .send(row("a1", 0))
                .expect("a1 t1")
                .after(200)
                .tick()
                .send(row("a1", 0))
                .expect("a1 t1");
    }

    @Test
    void theRetryAfterALongOutageIsKnown() {
        timeline(file(LOOKUP))
                .send(update(1, "t1", 0), ready(), row("a1", 0))
                .after(7200)
                .crashAndRestart()
                .tick()
                .send(row("a1", 0))
                .expect("a1 t1");
    }
}
