package dev.tenon.engine.work;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.header.FeedState;
import dev.tenon.engine.header.TableState;
import dev.tenon.engine.kept.TableRows;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Key;
import dev.tenon.join.table.History;
import dev.tenon.join.table.Moment;
import dev.tenon.join.table.TableChange;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Applies a run of changes to their tables. Every shard is given every change, so that all agree on snapshots, truncates
 * and time; each stores only the rows that it keeps, and counts only the changes that it owns.
 */
final class TableChanges {
    private TableChanges() {}

    static void apply(Transaction transaction, Chain chain, List<Input.Change> changes) {
        List<@Nullable Key> keys = new ArrayList<>(changes.size());
        Map<TableRows, List<Key>> toFetch = new LinkedHashMap<>();
        for (Input.Change change : changes) {
            Key key = keyOf(change);
            keys.add(key);
            want(chain, change.feed(), key, toFetch);
            if (change.change() instanceof TableChange.Move move) {
                want(
                        chain,
                        change.feed(),
                        Key.ofColumns(change.feed().key(), move.from().values()),
                        toFetch);
            }
        }
        toFetch.forEach((rows, wanted) -> rows.fetch(transaction, wanted));
        for (int i = 0; i < changes.size(); i++) {
            Table table = changes.get(i).feed();
            apply(transaction, new Share(table, chain.rowsOf(table), chain.placement()), changes.get(i), keys.get(i));
        }
    }

    /** A table's rows in one shard. A change to a row that is kept elsewhere passes for new. */
    private record Share(Table table, TableRows rows, Placement placement) {
        boolean keeps(Key key) {
            return placement.keeps(table, key);
        }

        boolean add(Key key, History.Version version) {
            return !keeps(key) || rows.add(key, version);
        }

        void bury(Key key, long nowMicros) {
            if (keeps(key)) {
                rows.bury(key, nowMicros);
            }
        }
    }

    private static void want(Chain chain, Table table, @Nullable Key key, Map<TableRows, List<Key>> toFetch) {
        if (key != null && chain.placement().keeps(table, key)) {
            toFetch.computeIfAbsent(chain.rowsOf(table), unused -> new ArrayList<>())
                    .add(key);
        }
    }

    private static @Nullable Key keyOf(Input.Change input) {
        if (input.change() instanceof TableChange.Move move) {
            return Key.ofColumns(input.feed().key(), move.to().values());
        }
        if (input.change() instanceof TableChange.Upsert upsert) {
            return Key.ofColumns(input.feed().key(), upsert.values());
        }
        return input.change() instanceof TableChange.Delete delete
                ? Key.ofColumns(input.feed().key(), delete.values())
                : null;
    }

    private static void apply(Transaction transaction, Share rows, Input.Change input, @Nullable Key key) {
        TableState table = rows.rows().state();
        FeedState feed = transaction.header().feed(input.feed());
        TableChange change = input.change();
        long now = transaction.nowMicros();
        OptionalLong time = OptionalLong.empty();
        boolean isNew = true;
        if (change instanceof TableChange.Upsert upsert && inFirstSnapshot(table, upsert)) {
            long from = input.feed().time().isPresent() ? upsert.time().orElse(Times.BEGINNING) : Times.BEGINNING;
            isNew = rows.add(
                    requireNonNull(key), new History.Version(new Moment(from, upsert.position()), upsert.values()));
            table.snapshotTime = Math.max(table.snapshotTime, upsert.time().orElse(Times.BEGINNING));
            table.snapshotOver |= upsert.snapshot() == TableChange.Snapshot.LAST_ROW;
        } else if (change instanceof TableChange.Upsert upsert) {
            time = upsert.time();
            Moment from = new Moment(time.orElse(now), upsert.position());
            isNew = rows.add(requireNonNull(key), new History.Version(from, upsert.values()));
            table.snapshotOver = true;
        } else if (change instanceof TableChange.Delete delete && delete.time().isEmpty() && isOfPartition(input)) {
            rows.bury(requireNonNull(key), now);
        } else if (change instanceof TableChange.Delete delete) {
            time = delete.time();
            isNew = rows.add(
                    requireNonNull(key), new History.Version(new Moment(time.orElse(now), delete.position()), null));
            table.snapshotOver = true;
        } else if (change instanceof TableChange.Move move) {
            time = move.to().time();
            isNew = move(
                    rows, move, Key.ofColumns(input.feed().key(), move.from().values()), requireNonNull(key), now);
            table.snapshotOver = true;
        } else if (change instanceof TableChange.Truncate truncate) {
            // With no time, in the first snapshot, it clears what an interrupted attempt at that snapshot left.
            time = truncate.time();
            table.snapshotOver |= time.isPresent();
            Moment at = new Moment(time.orElse(table.snapshotOver ? now : Times.BEGINNING), truncate.position());
            isNew = !table.truncates.contains(at);
            if (isNew) {
                table.truncates.add(at);
                Collections.sort(table.truncates);
            }
        } else if (change instanceof TableChange.Heartbeat heartbeat) {
            time = OptionalLong.of(heartbeat.timeMicros());
            table.snapshotOver = true;
        } else if (change instanceof TableChange.SnapshotComplete) {
            table.snapshotOver = true;
            table.ready = true;
        }
        boolean isOwn = rows.placement().owns(key);
        if (isOwn && isNew && change instanceof TableChange.Upsert upsert) {
            ComputedColumns.countFailures(input.feed(), upsert.values(), transaction.failures());
        }
        // A lane's reader knows where its records end, and says when the table is ready.
        table.ready |= table.snapshotOver && input.origin() instanceof Origin.Event;
        if (isOwn) {
            count(feed, change, time, isNew);
        }
        if (isNew) {
            progress(feed, input, time, now);
        }
    }

    private static boolean move(Share rows, TableChange.Move move, Key oldKey, Key newKey, long nowMicros) {
        History.Version old = rows.keeps(oldKey) ? rows.rows().at(oldKey, Times.END) : null;
        @Nullable
        Object[] values = move.completedBy(old == null ? null : old.values()).values();
        if (!oldKey.equals(newKey)) {
            Moment gone =
                    new Moment(move.from().time().orElse(nowMicros), move.from().position());
            rows.add(oldKey, new History.Version(gone, null));
        }
        Moment from = new Moment(move.to().time().orElse(nowMicros), move.to().position());
        return rows.add(newKey, new History.Version(from, values));
    }

    /** A partition has each key's changes in their order. */
    private static boolean isOfPartition(Input.Change input) {
        return input.origin() instanceof Origin.Offset offset && !offset.lane().judgesOwnLateness();
    }

    private static boolean inFirstSnapshot(TableState table, TableChange.Upsert row) {
        if (row.snapshot() == TableChange.Snapshot.NO) {
            return false;
        }
        boolean noneYet = !table.ready && table.snapshotTime == Times.BEGINNING;
        return !table.snapshotOver || noneYet || row.time().orElse(Times.END) <= table.snapshotTime;
    }

    private static void count(FeedState feed, TableChange change, OptionalLong time, boolean isNew) {
        if (!isNew) {
            feed.duplicate++;
        } else if (time.orElse(Times.END) < feed.progress.watermark && !(change instanceof TableChange.Heartbeat)) {
            feed.late++;
        } else {
            feed.accepted++;
        }
    }

    private static void progress(FeedState feed, Input.Change input, OptionalLong time, long nowMicros) {
        if (!(input.change() instanceof TableChange.Nothing)) {
            feed.progress.delivered(nowMicros);
        }
        // A version dated far ahead is kept, but must not carry the watermark there.
        if (time.isPresent() && time.getAsLong() <= nowMicros + TimeUnit.HOURS.toMicros(1)) {
            feed.progress.greatest = Math.max(feed.progress.greatest, time.getAsLong());
            if (input.origin() instanceof Origin.Offset offset) {
                FeedState.LaneState lane = feed.lane(offset.lane().name());
                lane.greatest = Math.max(lane.greatest, time.getAsLong());
            }
        }
    }
}
