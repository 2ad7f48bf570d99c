package dev.tenon.engine.work;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.header.FeedState;
import dev.tenon.engine.header.TableState;
import dev.tenon.engine.kept.TableRows;
import dev.tenon.engine.kept.Transaction;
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

/** Applies a run of changes to their tables. */
final class TableChanges {
    private TableChanges() {}

    static void apply(Transaction transaction, Chain chain, List<Input.Change> changes) {
        List<@Nullable Key> keys = new ArrayList<>(changes.size());
        Map<TableRows, List<Key>> toFetch = new LinkedHashMap<>();
        for (Input.Change change : changes) {
            Key key = keyOf(change);
            keys.add(key);
            if (key != null) {
                toFetch.computeIfAbsent(chain.rowsOf(change.feed()), unused -> new ArrayList<>())
                        .add(key);
            }
            if (change.change() instanceof TableChange.Move move) {
                requireNonNull(toFetch.get(chain.rowsOf(change.feed())))
                        .add(Key.ofColumns(change.feed().key(), move.from().values()));
            }
        }
        toFetch.forEach((rows, wanted) -> rows.fetch(transaction, wanted));
        for (int i = 0; i < changes.size(); i++) {
            apply(transaction, chain.rowsOf(changes.get(i).feed()), changes.get(i), keys.get(i));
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

    private static void apply(Transaction transaction, TableRows rows, Input.Change input, @Nullable Key key) {
        TableState table = rows.state();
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
        if (isNew && change instanceof TableChange.Upsert upsert) {
            ComputedColumns.countFailures(input.feed(), upsert.values(), transaction.failures());
        }
        // A lane's reader knows where its records end, and says when the table is ready.
        table.ready |= table.snapshotOver && input.origin() instanceof Origin.Event;
        count(feed, input, time, isNew, now);
    }

    private static boolean move(TableRows rows, TableChange.Move move, Key oldKey, Key newKey, long nowMicros) {
        History.Version old = rows.at(oldKey, Times.END);
        @Nullable Object[] values = move.to().values().clone();
        for (int i = 0; old != null && i < values.length; i++) {
            if (values[i] == TableChange.Unavailable.VALUE) {
                values[i] = requireNonNull(old.values())[i];
            }
        }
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

    private static void count(FeedState feed, Input.Change input, OptionalLong time, boolean isNew, long nowMicros) {
        if (!isNew) {
            feed.duplicate++;
            return;
        }
        if (time.orElse(Times.END) < feed.progress.watermark && !(input.change() instanceof TableChange.Heartbeat)) {
            feed.late++;
        } else {
            feed.accepted++;
        }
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
