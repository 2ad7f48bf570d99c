package dev.tenon.engine.timeline;

import static dev.tenon.core.table.TableChange.Snapshot.FIRST_ROW;
import static dev.tenon.core.table.TableChange.Snapshot.LAST_ROW;
import static dev.tenon.core.table.TableChange.Snapshot.NO;
import static dev.tenon.core.table.TableChange.Snapshot.PLAIN;
import static dev.tenon.core.table.TableChange.Snapshot.UNMARKED;
import static dev.tenon.engine.timeline.Changes.EVENTS;
import static dev.tenon.engine.timeline.Changes.ask;
import static dev.tenon.engine.timeline.Changes.dated;
import static dev.tenon.engine.timeline.Changes.event;
import static dev.tenon.engine.timeline.Changes.inTable;
import static dev.tenon.engine.timeline.Changes.loadBegins;
import static dev.tenon.engine.timeline.Changes.loadEnds;
import static dev.tenon.engine.timeline.Changes.log;
import static dev.tenon.engine.timeline.Changes.plain;
import static dev.tenon.engine.timeline.Changes.put;
import static dev.tenon.engine.timeline.Changes.read;
import static dev.tenon.engine.timeline.Changes.record;
import static dev.tenon.engine.timeline.Changes.remove;
import static dev.tenon.engine.timeline.Changes.withTime;
import static dev.tenon.engine.timeline.Event.change;
import static dev.tenon.engine.timeline.Event.heartbeat;
import static dev.tenon.engine.timeline.Event.micros;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.TEMPORAL;
import static dev.tenon.engine.timeline.Queries.file;

import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Timestamps;
import dev.tenon.state.Refusal;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

/** What orders a key's changes. */
class ChangeOrderTest extends UnshardedAndSharded {
    @Test
    void theLogOrdersChangesWhateverTheirClocksSay() {
        timeline(file(LOOKUP))
                .send(put(1, "first", log(100, 20)), put(1, "second", log(200, 10)))
                .send(put(2, "second", log(200, 10)), put(2, "first", log(100, 7200)))
                .send(ask("a1", 1), ask("a2", 2))
                .expect("a1 second", "a2 second");
    }

    @Test
    void aVersionIsRaisedToItsPredecessorsTimeInEitherOrderOfArrival() {
        timeline(file(TEMPORAL))
                .send(put(1, "old", log(1, 0)), put(1, "first", log(2, 20)), put(1, "second", log(3, 10)))
                .send(put(2, "old", log(1, 0)), put(2, "second", log(3, 10)), put(2, "first", log(2, 20)))
                .send(
                        row("a1", 19),
                        row("a2", 20),
                        row("a3", 19).key(2L),
                        row("a4", 20).key(2L),
                        heartbeat(30))
                .tick()
                .expect("a1 old", "a2 second", "a3 old", "a4 second");
    }

    @Test
    void aDeleteAndAnInsertInOneTransactionLeaveTheRowUnderItsOwnTime() {
        timeline(withTime(file(LOOKUP)))
                .send(change(dated(1, "old", 5, log(1, 5), NO)))
                .send(remove(1, log(2, 20.01)), change(dated(1, "new", 20, log(3, 20.01), NO)), ask("a1", 1))
                .expect("a1 new");
    }

    @Test
    void aKeyThatHasMovedToAnotherPartitionGoesByWhenItsRecordsWereSent() {
        timeline(file(LOOKUP))
                .send(change(record(1, 0), sentAt(20, 1, "new")), change(record(1, 1), tombstoneAt(20, 2)))
                .send(change(record(1, 2), sentAt(20, 3, "new")), change(record(0, 0), sentAt(10, 1, "old")))
                .send(change(record(0, 1), sentAt(10, 2, "old")), change(record(0, 2), tombstoneAt(10, 3)))
                .send(change(record(1, 3), sentAt(5, 1, "newer")), loadEnds(0))
                .send(ask("a1", 1), ask("a2", 2), ask("a3", 3))
                .expect("a1 newer", "a2 NULL", "a3 new");
    }

    @Test
    void aChangeThatASlowerPartitionHasFromBeforeTheFirstSnapshotIsSuperseded() {
        timeline(file(LOOKUP))
                .send(change(record(0, 0), Changes.upsert(1, "one", log(9, 9), TableChange.Snapshot.FIRST_ROW)))
                .send(change(record(1, 0), Changes.upsert(2, "deleted since", log(3, 3), NO)))
                .send(change(record(1, 1), Changes.upsert(3, "three", log(9, 9), TableChange.Snapshot.LAST_ROW)))
                .send(loadEnds(0), ask("a1", 1), ask("a2", 2), ask("a3", 3))
                .expect("a1 one", "a2 NULL", "a3 three");
    }

    private static TableChange sentAt(double seconds, long key, String id) {
        ChangeSource source = ChangeSource.NONE.readAt(OptionalLong.of(Event.micros(seconds)));
        return Changes.upsert(key, id, source, TableChange.Snapshot.PLAIN);
    }

    private static TableChange tombstoneAt(double seconds, long key) {
        return new TableChange.Tombstone(new Object[] {null, key, null, null}, OptionalLong.of(Event.micros(seconds)));
    }

    @Test
    void aTruncateThatALoadReadsAgainLeavesTheVersionsSince() {
        Event[] topic = {Event.truncate(5), put(1, "first", log(10, 10)), put(1, "second", log(20, 20))};
        timeline(file(TEMPORAL))
                .send(topic)
                .send(loadBegins(1, 30))
                .send(topic)
                .send(loadEnds(1), row("a1", 15), row("a2", 25), heartbeat(40))
                .tick()
                .expect("a1 first", "a2 second");
    }

    @Test
    void atOnePositionADeleteComesBeforeACreate() {
        timeline(file(LOOKUP))
                .send(put(1, "new", log(5, 5)), remove(1, log(5, 5)), remove(2, log(5, 5)), put(2, "new", log(5, 5)))
                .send(ask("a1", 1), ask("a2", 2))
                .expect("a1 new", "a2 new");
    }

    @Test
    void rowsWithNoPositionAreToldApartByTheirEventsIds() {
        timeline(file(LOOKUP))
                .send(ready(), change(event("e1"), plain(1, "silver")), change(event("e2"), plain(1, "gold")))
                .crashAndRestart()
                .send(change(event("e1"), plain(1, "silver")), change(event("e1"), plain(2, "same id")))
                .send(ask("a1", 1), ask("a2", 2))
                .expect("a1 gold", "a2 same id")
                .expectCounts("t", 4, 1, 0, 0);
    }

    @Test
    void rowsWithNoPositionGoByTheirOwnTimesWhichMoveTheWatermark() {
        timeline(withTime(file(TEMPORAL)))
                .send(
                        change(record(0, 0), dated(1, "late", 30, ChangeSource.NONE, PLAIN)),
                        change(record(0, 1), dated(1, "early", 10, ChangeSource.NONE, PLAIN)),
                        change(record(0, 2), dated(2, "other", 50, ChangeSource.NONE, PLAIN)),
                        loadEnds(0))
                .send(row("a1", 9), row("a2", 29), row("a3", 30))
                .tick()
                .expect("a1 NULL", "a2 early", "a3 late");
    }

    @Test
    void aRowAfterATombstoneHoldsFromItsOwnTime() {
        Object[] key = {null, 1L, null, null};
        timeline(withTime(file(TEMPORAL)))
                .send(
                        change(record(0, 0), dated(1, "first", 10, ChangeSource.NONE, PLAIN)),
                        change(record(0, 1), new TableChange.Tombstone(key, OptionalLong.of(micros(1000)))),
                        change(record(0, 2), dated(1, "again", 20, ChangeSource.NONE, PLAIN)),
                        change(record(0, 3), new TableChange.Tombstone(key, OptionalLong.of(micros(30)))),
                        loadEnds(0))
                .send(row("a1", 19), row("a2", 20), row("a3", 30), heartbeat(40))
                .tick()
                .expect("a1 first", "a2 again", "a3 NULL");
    }

    @Test
    void aSnapshotSupersedesAllBeforeItAndRowsWaitForItsEnd() {
        timeline(file(LOOKUP))
                .send(read(1, "v1", log(10, 0), FIRST_ROW), read(2, "gone", log(10, 0), LAST_ROW))
                .send(put(1, "undone", log(900, 10)), put(3, "undone", log(901, 10)))
                .send(read(1, "restored", log(20, 30), FIRST_ROW), ask("a1", 1), ask("a2", 2), ask("a3", 3))
                .tick()
                .expectNothing()
                .crashAndRestart()
                .send(read(4, "new", log(20, 30), LAST_ROW))
                .tick()
                .expect("a1 restored", "a2 NULL", "a3 NULL")
                // An open transaction's changes lie before the snapshot in the log.
                .send(put(1, "after", log(15, 31)), put(3, "undone", log(901, 10)), ask("a4", 1), ask("a5", 3))
                .expect("a4 after", "a5 NULL");
    }

    @Test
    void aSnapshotsEventThatComesAgainStartsNoSnapshot() {
        Event[] first = {read(1, "v1", log(10, 0), FIRST_ROW), read(2, "v1", log(10, 0), LAST_ROW)};
        Event[] second = {read(1, "v2", log(20, 20), FIRST_ROW), read(3, "v2", log(20, 20), LAST_ROW)};
        timeline(file(LOOKUP))
                .send(first)
                .send(second)
                .send(put(1, "v3", log(30, 30)), put(4, "v3", log(31, 30)))
                .crashAndRestart()
                .send(second[0], first[1], first[0], second[1])
                .send(ask("a1", 1), ask("a2", 2), ask("a3", 3), ask("a4", 4))
                .expect("a1 v3", "a2 NULL", "a3 v2", "a4 v3");
    }

    @Test
    void aLaterSnapshotDeletesKeysAtItsOwnTime() {
        timeline(file(TEMPORAL))
                .send(read(1, "v1", log(10, 0), LAST_ROW), read(2, "v2", log(20, 20), LAST_ROW), heartbeat(30))
                .send(
                        row("a1", 19),
                        row("a2", 20),
                        row("a3", 19).key(2L),
                        row("a4", 20).key(2L))
                .tick()
                .expect("a1 v1", "a2 NULL", "a3 NULL", "a4 v2");
    }

    @Test
    void rowsThatAreNotMarkedAsASnapshotDeleteNoOtherKey() {
        timeline(file(LOOKUP))
                .send(put(1, "undone", log(900, 10)), put(2, "kept", log(901, 10)))
                .send(read(1, "restored", log(20, 30), UNMARKED), put(3, "x", log(21, 31)), ask("a1", 1), ask("a2", 2))
                .expect("a1 restored", "a2 kept");
    }

    @Test
    void aSnapshotOrTruncateOfOneDatabaseTableLeavesTheOthersRows() {
        timeline(file(LOOKUP).replace("key: [k]", "key: [k], source-table: 't_*'"))
                .send(
                        read(1, "one", inTable("t_1", log(10, 0)), LAST_ROW),
                        read(2, "two", inTable("t_2", log(10, 1)), LAST_ROW))
                .send(read(3, "three", inTable("t_1", log(20, 20)), LAST_ROW), ask("a1", 1), ask("a2", 2))
                .expect("a1 NULL", "a2 two")
                .send(put(3, "moved", inTable("t_2", log(5, 30))), remove(3, inTable("t_1", log(30, 31))))
                .send(change(new TableChange.Truncate(inTable("t_1", log(40, 40)))), ask("a3", 2), ask("a4", 3))
                .expect("a3 two", "a4 moved");
    }

    @Test
    void aTombstoneOfOneDatabaseTableLeavesARowThatHasMovedToAnother() {
        Object[] key = {null, 1L, null, null};
        timeline(file(LOOKUP).replace("key: [k]", "key: [k], source-table: 't_*'"))
                .send(put(1, "old", inTable("t_1", log(1, 0))), put(1, "moved", inTable("t_2", log(2, 1))))
                .send(
                        change(new TableChange.Tombstone(key, OptionalLong.empty(), inTable("t_1", ChangeSource.NONE))),
                        ask("a1", 1))
                .expect("a1 moved")
                .send(
                        change(new TableChange.Tombstone(key, OptionalLong.empty(), inTable("t_2", ChangeSource.NONE))),
                        ask("a2", 1))
                .expect("a2 NULL");
    }

    @Test
    void aChangeWithNoTimeOfItsOwnHoldsFromTheLogsAndMovesNoWatermark() {
        Object[] forever = {"infinite", 1L, null, Timestamps.MAX_MICROS};
        timeline(withTime(file(TEMPORAL)))
                .send(change(dated(1, "first", 10, log(1, 10), NO)))
                .send(change(new TableChange.Upsert(forever, OptionalLong.empty(), log(2, 20), NO)))
                .send(row("a1", 19), row("a2", 20), row("a3", 30))
                .tick()
                .expectNothing()
                .send(change(dated(1, "again", 30, log(3, 30), NO)), heartbeat(40))
                .tick()
                .expect("a1 first", "a2 infinite", "a3 again");
    }

    @Test
    void afterAFailoverAnotherServersPositionsDoNotCount() {
        LongFunction<ChangeSource> onServer = server ->
                ChangeSource.at(new LogPosition(server, 10 - server, 4, 0), OptionalLong.of(micros((double) server)));
        timeline(file(LOOKUP))
                .send(put(1, "old primary", onServer.apply(1)), put(1, "new primary", onServer.apply(2)))
                .send(put(1, "old primary", onServer.apply(1)), ask("a1", 1))
                .expect("a1 new primary");
    }

    @Test
    void theDatabaseTableThatAFeedCarriesIsStoredByItsFullName() {
        timeline(file(LOOKUP))
                .send(put(1, "gold", inTable("shop.public.customers", log(1, 1))))
                .crashAndRestart()
                .send(
                        put(1, "old", inTable("shop.archive.customers", log(2, 2))),
                        put(2, "basic", inTable("customers", log(3, 3))))
                .send(ask("a1", 1), ask("a2", 2))
                .expect("rejected same", "a1 gold", "a2 basic")
                .expectCounts("t", 2, 0, 0, 1);
    }

    @Test
    void itStopsWhereTheTableThatCameFirstSeemsToBeTheWrongOne() {
        Event right = put(2, "right", inTable("shop.t", log(2, 2)));
        timeline(file(LOOKUP))
                .send(put(1, "wrong", inTable("shop.invoices", log(1, 1))))
                .expectRefusal(it -> it.send(right), Refusal.Reason.PAUSED, "shop.t", "shop.invoices", "source-table")
                .restartAs("shards: " + shards + "\n" + file(LOOKUP).replace("key: [k]", "key: [k], source-table: t"))
                .readingFrom(EVENTS)
                .resume(false)
                .send(right, ask("a1", 1), ask("a2", 2))
                .expect("a1 NULL", "a2 right");
    }
}
