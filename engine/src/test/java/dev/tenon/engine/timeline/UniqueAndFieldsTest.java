package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.ExpectationsTest.onA;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.state.Refusal;
import dev.tenon.state.header.HeaderCodec;
import org.junit.jupiter.api.Test;

/** The expectations that need all rows in one place. */
class UniqueAndFieldsTest extends OnBothStores {
    private static final String UNIQUE = "expect: [{name: one-each, unique: [v], within: 60s, otherwise: quarantine}]";

    @Test
    void aValueMayComeAgainOnlyBeyondItsSpanInEitherDirection() {
        timeline(onA(UNIQUE))
                .send(row("a1", 100).value("x"), row("a2", 160).value("x"), row("a3", 100), row("a4", 100))
                .expect("rejected a2")
                .crashAndRestart()
                .send(
                        row("a1", 100).value("x"),
                        row("a5", 40).value("x"),
                        row("a6", 39).value("x"),
                        row("a7", 160.000001).value("x"))
                .expect("rejected a5")
                .expectStateRows(5);
    }

    @Test
    void valuesAreKeptUntilNoRepeatCanComeAndNoLonger() {
        Timeline timeline =
                timeline(onA(UNIQUE)).send(row("a1", 0).value("x")).tickAt(60).expect("a1 NULL");
        timeline.send(row("a2", 60).value("x")).expect("rejected a2").tickAt(71);
        assertThat(HeaderCodec.decode(timeline.store.head(0, 0).header()).buffers)
                .anySatisfy((name, buffer) -> {
                    assertThat(name).startsWith("unique:");
                    assertThat(buffer.rows()).isZero();
                });
    }

    @Test
    void aRuleThatWasRemovedOrHasExpiredStartsAfresh() {
        timeline(onA(UNIQUE) + "abandon-after: 1h")
                .send(row("a1", 0).value("x").key(null))
                .after(86_400)
                .crashAndRestart()
                .send(row("a2", 0).value("x").key(null))
                .restartAs(file(LEFT_JOIN))
                .tick()
                .restartAs(onA(UNIQUE))
                .send(row("a3", 0).value("x").key(null))
                .expect("a1 NULL", "a2 NULL", "a3 NULL");
    }

    @Test
    void anOrderWithTwoPaymentsBreaksARuleOnTheResults() {
        timeline(file(LEFT_JOIN, "expect: [{name: once, unique: x, within: 1h}]"))
                .send(row("a1", 0), row("b1", 1))
                .expect("a1 b1")
                .send(row("b2", 2), row("a2", 3), end("a"), end("b"))
                .tick()
                .expect("a1 b2", "unmet once", "a2 NULL");
    }

    @Test
    void aFieldThatAppearsVanishesOrChangesTypeIsReportedOnce() {
        Timeline timeline = timeline(onA("new-fields: warn"))
                .send(json(1, "'K': 1, 'v': null"), json(2, "'K': 1, 'v': 'x'"))
                .expectNothing()
                .send(
                        json(3, "'K': 1, 'v': 'x', 'note': {}"),
                        json(4, "'K': 1, 'v': 'x', 'note': {}"),
                        json(5, "'K': 1, 'v': 'x'"))
                .crashAndRestart()
                .send(json(6, "'K': 'one', 'v': 'x'"), json(7, "'K': '1'"), json(8, "'K': 1"));
        assertThat(timeline.taken)
                .filteredOn(output -> output.kind() == Output.Kind.EXPECTATION)
                .map(output -> new String(output.json(), UTF_8).replaceAll(".*is not met: (.*?)\".*", "$1"))
                .containsExactly(
                        "the field note has appeared",
                        "the field K was a number, and is now a string",
                        "the field v has vanished");
    }

    @Test
    void aNewFieldStopsThePipelineOnce() {
        Event[] events = {json(1, "'k': 1"), json(2, "'k': 1, 'note': 1"), json(3, "'k': 1, 'note': 2")};
        timeline(onA("new-fields: fail"))
                .expectRefusal(it -> it.send(events), Refusal.Reason.PAUSED, "new-fields", "note has appeared")
                .expectCounts("a", 1, 0, 0, 0)
                .resume(false)
                .send(events)
                .expectCounts("a", 3, 1, 0, 0);
    }

    private static Event json(int id, String fields) {
        byte[] record = ("{'ts': 0, " + fields + "}").replace('\'', '"').getBytes(UTF_8);
        return pipeline -> new SourceDecoder(pipeline.sources().get(0))
                .decode(new Origin.Event("test", "a" + id), record, name -> null);
    }
}
