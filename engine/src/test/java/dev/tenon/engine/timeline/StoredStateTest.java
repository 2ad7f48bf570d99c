package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Engine;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.header.HeaderCodec;
import org.junit.jupiter.api.Test;

/** State that expires, vanishes, or meets another query. */
class StoredStateTest extends OnBothStores {
    private static final Refusal.Reason STOPPED = Refusal.Reason.STOPPED;

    @Test
    void ticksKeepRowsAliveWhileTheWatermarkStalls() {
        Timeline timeline = timeline(file(LEFT_JOIN, "abandon-after: 1h")).send(row("a1", 0));
        for (int hours = 0; hours < 5; hours++) {
            timeline.after(3600).tick();
        }
        timeline.crashAndRestart().send(row("b1", 0), row("a1", 0)).expect("a1 b1");
    }

    @Test
    void aPipelineWhoseRowsHaveExpiredStopsAndSaysWhy() {
        Timeline timeline = timeline(file(LEFT_JOIN, "abandon-after: 1h"))
                .send(row("b1", 0))
                .after(7200)
                .expectRefusal(it -> it.send(row("a1", 0)), STOPPED, "expired", "abandon-after (1h)", "tenon drop")
                .crashAndRestart()
                .expectRefusal(Timeline::tick, STOPPED, "expired")
                .expectNothing();
        assertThat(timeline.engine.status().stopped()).contains("expired");
    }

    @Test
    void aPipelineThatKeepsNoRowsOutlivesAbandonAfterWithItsTables() {
        timeline(file(LOOKUP, "abandon-after: 1h"))
                .send(update(1, "ann", 0), row("a1", 0))
                .expect("a1 ann")
                .after(86_400)
                .crashAndRestart()
                .send(row("a2", 0))
                .expect("a2 ann")
                .crashAndRestart()
                .send(row("a2", 0))
                .expectNothing();
    }

    @Test
    void anEmptiedStoreStopsEveryReplicaUntilTheStateIsDropped() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("b1", 0));
        timeline.then(timeline.store::erase)
                .expectRefusal(it -> it.send(row("a1", 0)), STOPPED, "vanished", "tenon drop")
                .crashAndRestart()
                .expectRefusal(Timeline::tick, STOPPED, "vanished")
                .expectNothing()
                .then(timeline.store::erase)
                .crashAndRestart()
                .send(row("a1", 0), row("b2", 0))
                .expect("a1 b2");
    }

    @Test
    void stateThatANewReplicaCreatedInPlaceOfTheLostOneIsNoticed() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("b1", 0));
        Engine witness = timeline.engine;
        timeline.then(timeline.store::erase)
                .crashAndRestart()
                .send(row("a1", 0))
                .send(row("a2", 0))
                .on(witness)
                .expectRefusal(Timeline::tick, STOPPED, "vanished");
    }

    @Test
    void stateThatHasGoneBackInTimeStopsThePipeline() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("b1", 0));
        Store.Head old = timeline.store.head(0, 0);
        timeline.send(row("b2", 0))
                .tamper(old)
                .expectRefusal(it -> it.send(row("a1", 0)), STOPPED, "gone back in time")
                .expectNothing();
    }

    @Test
    void aRowIsNotReportedUnmatchedBecauseItsPartnersMapHasGone() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("b1", 0).onLine(0));
        timeline.tamper(timeline.store.head(0, 0), new Store.Drop("rows:1"))
                .crashAndRestart()
                .expectRefusal(it -> it.send(row("a1", 0)), STOPPED, "vanished", "rows:1")
                .expectNothing();
    }

    @Test
    void aLookupDoesNotMissBecauseTheTablesMapHasGone() {
        Timeline timeline = timeline(file(LOOKUP)).send(update(1, "ann", 0));
        timeline.tamper(timeline.store.head(0, 0), new Store.Drop("table:t"))
                .crashAndRestart()
                .expectRefusal(it -> it.send(row("a1", 0)), STOPPED, "the rows of t")
                .expectNothing();
    }

    @Test
    void aLaterFormatIsRefusedAndLeftAsItIs() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(row("a1", 0));
        byte[] later = timeline.store.head(0, 0).header().clone();
        later[0] = HeaderCodec.FORMAT + 1;
        timeline.tamper(new Store.Head(7, later, 0, false, null))
                .expectRefusal(Timeline::tick, STOPPED, "format " + later[0], "later Tenon")
                .crashAndRestart()
                .expectRefusal(Timeline::tick, STOPPED, "format " + later[0]);
        assertThat(timeline.store.head(0, 0).header()).isEqualTo(later);
    }

    @Test
    void anotherLayoutOrAliasIsTheSameQuery() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .restartAs(
                        file(LEFT_JOIN)
                                .replace(
                                        LEFT_JOIN,
                                        "select o.id as x,   p.id as y from a o left outer join b p on o.k = p.k and p.ts >= o.ts and p.ts <= o.ts + interval 10 seconds"))
                .send(row("b1", 0))
                .expect("a1 b1");
    }

    @Test
    void aStoredColumnCanBeAddedToTheSelectListAndNothingIsSentAgain() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0), row("b1", 0))
                .expect("a1 b1")
                .restartAs(file(LEFT_JOIN.replace(" FROM", ", a.k FROM")))
                .tick()
                .expectNothing()
                .send(row("b2", 0))
                .expect("a1 b2 1");
    }

    @Test
    void aColumnCanBeRemovedAndOneAddedToASideThatKeepsNothing() {
        timeline(file(LEFT_JOIN.replace("a.id AS x", "a.id AS x, a.v AS w")))
                .send(row("a1", 0).value("old"))
                .restartAs(file(LEFT_JOIN.replace("a.id AS x", "a.v AS w, b.v AS u")))
                .send(row("b1", 0).value("new"))
                .expect("old new b1")
                .crashAndRestart()
                .send(row("a2", 0).value("next"))
                .expect("next new b1");
    }

    @Test
    void aChangeThatTheStoredRowsDoNotFitIsNamedAndCanBeUndone() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .restartAs(file(LEFT_JOIN).replace("b.k = a.k", "b.v = a.v"))
                .expectRefusal(it -> it.engine.open(), STOPPED, "the key of join 1 was", "a.k", "a.v")
                .restartAs(file(
                        LEFT_JOIN.replaceFirst("b.ts BETWEEN.*", "window(a.ts, '1 hour') = window(b.ts, '1 hour')")))
                .expectRefusal(Timeline::tick, STOPPED, "the form of join 1 was an interval of 0s to 10s")
                .restartAs(file(LEFT_JOIN.replace("LEFT", "FULL")))
                .expectRefusal(Timeline::tick, STOPPED, "was LEFT, and is now FULL")
                .restartAs(file(LEFT_JOIN.replace(" FROM", ", a.v FROM")))
                .expectRefusal(Timeline::tick, STOPPED, "lack the column a.v")
                .restartAs(file(LEFT_JOIN))
                .send(row("b1", 0))
                .expect("a1 b1");
    }
}
