package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.plan.Property;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.change.Journal;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.engine.pipeline.StateReset;
import dev.tenon.state.Refusal;
import dev.tenon.state.header.DescriptorCodec;
import dev.tenon.state.header.DescriptorPart;
import dev.tenon.state.header.HeaderCodec;
import dev.tenon.state.header.StateDescriptor;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Edits that live state survives, and old and new replicas side by side. */
class EditsTest extends OnBothStores {
    private static final String WITH_EXTRA = file(LEFT_JOIN.replace(" FROM", ", a.extra FROM"))
            .replaceFirst("ts: timestamp", "ts: timestamp, extra: string");

    private static String within(int seconds) {
        return file(LEFT_JOIN.replace("'10'", "'" + seconds + "'"));
    }

    private static String computing(String column, String type, String expr) {
        return file(LEFT_JOIN)
                .replaceFirst(column + ": " + type, "%s: {type: %s, expr: \"%s\"}".formatted(column, type, expr));
    }

    @Test
    void namingTheUnitThatWasTheDefaultKeepsTheState() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .restartAs(file(LEFT_JOIN).replace("ts: timestamp", "ts: timestamp(millis)"))
                .send(row("b1", 1))
                .expect("a1 b1");
    }

    @Test
    void anEditOfAKeysExpressionNeedsARebuild() {
        timeline(computing("k", "long", "LENGTH(id)"))
                .send(row("a1", 0))
                .restartAs(computing("k", "long", "LENGTH(id) + 1"))
                .expectRefusal(Timeline::tick, Refusal.Reason.STOPPED, "the reading of a.k", "LENGTH(id) + 1");
    }

    @Test
    void soDoesAnEditOfAnExpressionThatTheKeyIsComputedFrom() {
        UnaryOperator<String> withV = expr -> computing("v", "string", expr)
                .replaceFirst("k: long, (.*?}),", "$1, k: {type: long, expr: LENGTH(v)},");
        Timeline timeline = timeline(withV.apply("UPPER(id)"));
        timeline.engine.open();
        timeline.restartAs(withV.apply("TRIM(id)"))
                .expectRefusal(Timeline::tick, Refusal.Reason.STOPPED, "the reading of a.k");
    }

    @Test
    void anEditOfAnExpressionThatDecidesNoMatchKeepsTheState() {
        UnaryOperator<String> selectingV =
                expr -> computing("v", "string", expr).replace(" FROM", ", a.v FROM");
        timeline(selectingV.apply("UPPER(id)"))
                .send(row("a1", 0).value("A1"))
                .restartAs(selectingV.apply("LOWER(id)"))
                .send(row("b1", 0))
                .expect("a1 b1 A1");
    }

    private static String idAfterRefresh(Timeline timeline, String file) {
        Pipeline pipeline = timeline.restartAs(file).engine.pipeline();
        StateReset restart = new StateReset(pipeline, timeline.store, Journal.Kind.REFRESH);
        restart.begin(
                new StateHistory(pipeline, timeline.store),
                Set.of(),
                store -> new Engine(pipeline, store, null, timeline.clock, EngineSettings.DEFAULT, Runnable::run));
        restart.finish(List.of());
        timeline.taken.clear();
        return timeline.crashAndRestart()
                .send(row("a1", 0), row("b1", 0))
                .taken
                .get(0)
                .id();
    }

    @Test
    void afterARefreshAChangedResultHasANewId() {
        String file = file(LEFT_JOIN).replace("watermark: 0s", "watermark: 0s, from: {cloudevents: {type: t}}");
        Timeline timeline = timeline(file);
        timeline.engine.open();
        String first = timeline.send(row("a1", 0), row("b1", 0)).taken.get(0).id();
        assertThat(idAfterRefresh(timeline, file)).isEqualTo(first);

        String upper = idAfterRefresh(timeline, file.replace("a.id AS", "UPPER(a.id) AS"));
        assertThat(idAfterRefresh(timeline, file.replace("a.id AS", "UPPER(TRIM(a.id)) AS")))
                .isEqualTo(upper);
        assertThat(List.of(first, upper, idAfterRefresh(timeline, file.replace("b.id AS", "UPPER(b.id) AS"))))
                .doesNotHaveDuplicates();
    }

    @Test
    void anOperatorKeepsItsIdThroughAnEditElsewhereAndIsComparedAsAWhole() {
        Pipeline pipeline = timeline(within(10)).engine.pipeline();
        StateDescriptor stored = DescriptorCodec.decode(DescriptorCodec.encode(StateDescriptor.of(pipeline)));
        assertThat(stored).isEqualTo(StateDescriptor.of(pipeline));
        DescriptorPart join = stored.parts().get("join(a, b)");
        assertThat(join.inputs()).containsExactly("scan(a)", "scan(b)");
        Pipeline longer =
                timeline(file(LEFT_JOIN + " JOIN t ON t.k = a.k")).engine.pipeline();
        assertThat(StateDescriptor.of(longer).parts())
                .containsEntry("join(a, b)", join)
                .containsKey("join(a+b, t)");

        join.properties().put("mode", Property.of("early"));
        assertThat(stored.fit(pipeline, 1, name -> false).misfits())
                .containsExactly("the mode of join 1 was early, and is now none");
    }

    @Test
    void aNarrowerBoundAppliesToTheRowsThatAreKept() {
        timeline(within(10))
                .send(row("a1", 0), row("a2", 4))
                .restartAs(within(5))
                .send(row("b1", 6))
                .expect("a2 b1")
                .tickAt(6)
                .expect("a1 NULL");
    }

    @Test
    void aWiderBoundIsExactFromTheTimeThatTheHistoryStates() {
        Timeline timeline = timeline(within(10));
        timeline.engine.open();
        timeline.send(row("a1", 20)).tickAt(20).restartAs(within(30)).engine.open();
        timeline.crashAndRestart().engine.open();
        timeline.tickAt(45).send(row("b1", 45)).expect("a1 b1");
        List<Journal.Entry> history = new StateAccess(timeline.store).history();
        assertThat(history).hasSize(2);
        assertThat(history.get(1).lines())
                .containsExactly(
                        "the bound of join 1 was 0s to 10s, and is now 0s to 30s, which is wider",
                        "results are exact from event time 2020-01-01T00:00:41Z");
    }

    @Test
    void aNewColumnIsNullInTheRowsOfOldReplicasAndSurvivesThem() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("a1", 0));
        Engine old = timeline.engine;
        Engine fresh = timeline.restartAs(WITH_EXTRA).engine;
        for (int i = 2; i < 6; i += 2) {
            timeline.on(fresh).send(withExtra("a" + i)).on(old).send(row("a" + (i + 1), 0));
        }
        timeline.on(fresh)
                .send(row("b1", 0))
                .expect("a1 b1 NULL", "a2 b1 more", "a3 b1 NULL", "a4 b1 more", "a5 b1 NULL")
                .on(old)
                .send(row("b2", 0))
                .expect("a1 b2", "a2 b2", "a3 b2", "a4 b2", "a5 b2");
    }

    @Test
    void replicasOfTwoBoundsDoNotRewriteTheDefinitionInTurn() {
        Timeline timeline = timeline(within(10)).send(row("a1", 0));
        Engine old = timeline.engine;
        timeline.restartAs(within(5)).send(row("a2", 0));
        long descriptor = HeaderCodec.decode(timeline.store.head(0, 0).header()).descriptor;
        timeline.on(old).send(row("b1", 1), end("a"), end("b")).tick().expect("a1 b1", "a2 b1");
        assertThat(HeaderCodec.decode(timeline.store.head(0, 0).header()).descriptor)
                .isEqualTo(descriptor);
    }

    @Test
    void aTableMayGainAColumnButNotOneThatItsRowsWouldLack() {
        String wider = "t: {columns: {id: string, k: long, v: string, ts: timestamp, extra: string";
        UnaryOperator<String> widen = text -> text.replace(wider.replace(", extra: string", ""), wider);
        timeline(file(Queries.LOOKUP))
                .send(Event.update(1, "ann", 0))
                .restartAs(widen.apply(file(Queries.LOOKUP)))
                .send(row("a1", 0))
                .expect("a1 ann")
                .restartAs(widen.apply(file(Queries.LOOKUP.replace("t.id", "t.extra"))))
                .expectRefusal(Timeline::tick, Refusal.Reason.STOPPED, "lack the column t.extra");
    }

    private static Event withExtra(String id) {
        Object[] values = {id, 1L, null, Event.micros(0), "more"};
        return pipeline -> new Input.StreamRow(pipeline.sources().get(0), new Origin.Event("test", id), values, null);
    }
}
