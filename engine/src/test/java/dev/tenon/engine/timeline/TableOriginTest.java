package dev.tenon.engine.timeline;

import static dev.tenon.core.table.TableChange.Snapshot.FIRST_ROW;
import static dev.tenon.core.table.TableChange.Snapshot.LAST_ROW;
import static dev.tenon.core.table.TableChange.Snapshot.LOADED;
import static dev.tenon.core.table.TableChange.Snapshot.NO;
import static dev.tenon.engine.timeline.Changes.DATABASE;
import static dev.tenon.engine.timeline.Changes.EVENTS;
import static dev.tenon.engine.timeline.Changes.FILE;
import static dev.tenon.engine.timeline.Changes.TOPIC;
import static dev.tenon.engine.timeline.Changes.ask;
import static dev.tenon.engine.timeline.Changes.dated;
import static dev.tenon.engine.timeline.Changes.event;
import static dev.tenon.engine.timeline.Changes.loadBegins;
import static dev.tenon.engine.timeline.Changes.loadEnds;
import static dev.tenon.engine.timeline.Changes.loaded;
import static dev.tenon.engine.timeline.Changes.log;
import static dev.tenon.engine.timeline.Changes.mark;
import static dev.tenon.engine.timeline.Changes.plain;
import static dev.tenon.engine.timeline.Changes.put;
import static dev.tenon.engine.timeline.Changes.reached;
import static dev.tenon.engine.timeline.Changes.read;
import static dev.tenon.engine.timeline.Changes.record;
import static dev.tenon.engine.timeline.Changes.remove;
import static dev.tenon.engine.timeline.Changes.upsert;
import static dev.tenon.engine.timeline.Changes.withTime;
import static dev.tenon.engine.timeline.Event.change;
import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.heartbeat;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.truncate;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.TEMPORAL;
import static dev.tenon.engine.timeline.Queries.WITHIN_TEN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.state.Refusal;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

/** A table holds what its origin holds, or takes a new snapshot, or the pipeline stops. */
class TableOriginTest extends UnshardedAndSharded {
    private static Event unreadable(Origin origin) {
        return pipeline ->
                new Input.Unreadable(pipeline.tables().get(0), origin, "column v: no number", "{" + origin.id());
    }

    @Test
    void aLoadHoldsRowsBackAndDeletesTheKeysThatItLacks() {
        timeline(file(LOOKUP))
                .send(put(1, "old", log(900, 1)), put(2, "gone", log(901, 1)))
                .send(loadBegins(1, 10), loaded(1, "interrupted"), loaded(3, "interrupted"), ask("a1", 1), ask("a2", 2))
                .crashAndRestart()
                .send(loadBegins(2, 11), loaded(1, "new"), loadBegins(2, 11), loadEnds(1), ask("a3", 3))
                .tick()
                .expectNothing()
                .send(loadEnds(2))
                .tick()
                .expect("a1 new", "a2 NULL", "a3 NULL")
                .send(put(1, "lower", log(5, 12)), ask("a4", 1))
                .expect("a4 lower");
    }

    @Test
    void recordsOfAnEarlierLoadHaveNoEffect() {
        Split split = new Split("t-0", false);
        timeline(file(LOOKUP))
                .send(change(new Origin.Offset(split.inLoad(0), 7), plain(1, "old")), loadEnds(0), loadBegins(1, 10))
                .send(change(new Origin.Offset(split.inLoad(0), 8), plain(2, "stale")))
                .send(
                        change(new Origin.Offset(split.inLoad(1), 0), plain(1, "again")),
                        loadEnds(1),
                        ask("a1", 1),
                        ask("a2", 2))
                .expect("a1 again", "a2 NULL");
    }

    @Test
    void aTableFromAFileThatNowComesFromADatabaseWaitsForItsSnapshot() {
        timeline(file(TEMPORAL))
                .readingFrom(FILE)
                .send(change(event("1"), plain(1, "csv")), change(event("2"), plain(77, "csv")), end("t"), row("a1", 0))
                .tick()
                .expect("a1 csv")
                .crashAndRestart()
                .readingFrom(DATABASE)
                .send(row("a2", 5), row("a3", 5).key(77L))
                .tick()
                .expectNothing()
                .send(loadBegins(1, 10), loaded(1, "gold"), loadEnds(1), heartbeat(11))
                .tick()
                .expect("a2 gold", "a3 NULL");
    }

    @Test
    void aFileOfVersionsThatIsLoadedAgainReplacesThePast() {
        LongFunction<Event> begins = id -> change(new TableChange.LoadBegins(id, OptionalLong.empty(), true));
        timeline(withTime(file(TEMPORAL)))
                .send(begins.apply(1), change(dated(1, "v1", 10, ChangeSource.NONE, LOADED)))
                .send(change(dated(1, "v3", 30, ChangeSource.NONE, LOADED)), loadEnds(1), begins.apply(2))
                .send(change(dated(1, "v3", 30, ChangeSource.NONE, LOADED)))
                .send(change(dated(1, "v2", 20, ChangeSource.NONE, LOADED)), loadEnds(2), end("t"))
                .send(row("a1", 15), row("a2", 25), row("a3", 35))
                .tick()
                .expect("a1 NULL", "a2 v2", "a3 v3");
    }

    @Test
    void aChangeThatCannotBeReadStopsThePipelineUntilItIsResumed() {
        Event[] batch = {put(1, "old", log(1, 1)), unreadable(event("bad")), put(2, "later", log(3, 3))};
        timeline(file(LOOKUP))
                .readingFrom(EVENTS)
                .expectRefusal(
                        it -> it.send(batch), Refusal.Reason.PAUSED, "table t", "(bad)", "no number", "tenon resume")
                .crashAndRestart()
                .expectRefusal(it -> it.send(ask("a1", 1)), Refusal.Reason.PAUSED, "table t")
                .resume(false)
                .send(batch)
                .send(ask("a1", 1), ask("a2", 2))
                .expect("rejected bad", "a1 old", "a2 later");
    }

    @Test
    void aChangeOfADatabaseThatCannotBeReadAsksForASnapshotWhichStopsIfItCannotEither() {
        Timeline timeline = timeline(file(LOOKUP))
                .readingFrom(DATABASE)
                .send(loadBegins(1, 0), loaded(1, "old"), loadEnds(1), unreadable(event("change")), ask("a1", 1))
                .tick()
                .expect("rejected change");

        assertThat(timeline.table().snapshotWanted()).contains("no number");
        timeline.send(loadBegins(timeline.table().nextLoadId(), 5))
                .expectRefusal(it -> it.send(unreadable(event("row"))), Refusal.Reason.PAUSED, "(row)", "no number");
    }

    @Test
    void aBadLineOfAFileOfPlainRowsIsOnlyRejected() {
        timeline(file(LOOKUP))
                .send(unreadable(new Origin.Offset(new Split("t.csv", true), 2)), end("t"), ask("a1", 1))
                .expect("rejected t.csv:2", "a1 NULL");
    }

    @Test
    void aDoubtKeepsWhatFollowsItOutUntilItIsAccepted() {
        Event[] batch = {
            pipeline -> new Input.Doubt(pipeline.tables().get(0), "0-9", "the topic has lost its start"),
            put(1, "v", log(1, 1))
        };
        timeline(file(LOOKUP))
                .expectRefusal(it -> it.send(batch), Refusal.Reason.PAUSED, "lost its start")
                .expectCounts("t", 0, 0, 0, 0)
                .resume(false)
                .send(batch)
                .send(batch)
                .expectCounts("t", 1, 1, 0, 0);
    }

    @Test
    void twoRowsOfASnapshotWithOneKeyStopThePipeline() {
        Event second = read(1, "second", log(10, 0), LAST_ROW);
        timeline(file(LOOKUP))
                .send(read(1, "first", log(10, 0), FIRST_ROW))
                .expectRefusal(it -> it.send(second), Refusal.Reason.PAUSED, "key of the table t, (k), is not unique")
                .resume(true)
                .send(second, ask("a1", 1))
                .expect("a1 second");
    }

    @Test
    void anInsertOntoAKeyThatIsTakenStopsThePipelineButNotOneAfterADelete() {
        LongFunction<Event> insert =
                at -> change(upsert(1, "v" + at, log(at, (double) at), NO).needingFreeKey());
        timeline(file(LOOKUP))
                .send(
                        insert.apply(1),
                        insert.apply(1),
                        remove(1, log(2, 2)),
                        insert.apply(3),
                        truncate(4),
                        insert.apply(5))
                .expectRefusal(it -> it.send(insert.apply(6)), Refusal.Reason.PAUSED, "not unique");
    }

    @Test
    void aValueThatNoChangeHasGivenIsNeverJoinedAsNull() {
        timeline(file(LOOKUP.replace(" FROM", ", t.v FROM")))
                .send(update(1, "gold", TableChange.Unavailable.VALUE, 20))
                .expectRefusal(
                        it -> it.send(ask("a1", 1)), Refusal.Reason.PAUSED, "no value for v", "REPLICA IDENTITY FULL")
                .resume(false)
                .send(ask("a1", 1))
                .tick()
                .expect("a1 gold NULL");
    }

    @Test
    void aFileThatEndsInTheMiddleOfASnapshotStopsThePipeline() {
        timeline(file(LOOKUP))
                .send(read(1, "v", log(10, 0), FIRST_ROW))
                .expectRefusal(it -> it.send(end("t")), Refusal.Reason.PAUSED, "middle of a snapshot");
    }

    @Test
    void aTopicIsNotReadyWhileASnapshotHasBegunAndNotEnded() {
        timeline(file(LOOKUP))
                .send(change(record(0, 0), upsert(1, "v", log(10, 0), FIRST_ROW)), loadEnds(0), ask("a1", 2))
                .tick()
                .expectNothing()
                .send(change(record(1, 0), upsert(2, "v", log(10, 0), LAST_ROW)))
                .tick()
                .expect("a1 v");
    }

    @Test
    void onlyAMissWaitsAndOnlyUntilTheTableIsReadUpToIt() {
        Timeline timeline = timeline(file(LOOKUP))
                .readingFrom(TOPIC)
                .send(
                        put(1, "there", log(1, 1)),
                        ask("a1", 1),
                        ask("a2", 2),
                        ask("a3", 3),
                        row("a4", 0).key(null))
                .tick()
                .expect("a1 there", "a4 NULL");

        assertThat(timeline.table().waitingLookups()).isEqualTo(2);
        timeline.send(mark(timeline.table().nextMark()), ask("a5", 5))
                .crashAndRestart()
                .send(put(2, "just in", log(2, 2)), reached(1))
                .expect("a2 just in", "a3 NULL")
                .tick()
                .expectNothing()
                .send(mark(2), reached(2))
                .expect("a5 NULL")
                .expectStateRows(0);
    }

    @Test
    void aLaterJoinKeepsThePartnersOfAMissThatWaitsAndStillMovesOn() {
        Timeline timeline = timeline(
                        file("SELECT a.id AS x, t.id AS y, b.id AS z FROM a LEFT JOIN t ON t.k = a.k LEFT JOIN b ON "
                                + WITHIN_TEN))
                .readingFrom(TOPIC)
                .send(ready(), row("a1", 0), row("b1", 1), row("a2", 0).key(2L))
                .tickAt(100)
                .expectNothing()
                .send(mark(1), reached(1))
                .expect("a1 NULL b1");
        // Some row waits at every tick.
        for (long round = 2; round < 5; round++) {
            timeline.send(mark(round)).tickAt(100.0 + round).send(reached(round));
        }
        timeline.expect("a2 NULL NULL");
    }
}
