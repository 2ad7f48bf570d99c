package dev.tenon.engine.table;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeOrder;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.ConnectorSnapshot;
import dev.tenon.core.table.Provenance;
import dev.tenon.core.table.Provenance.Kind;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.TableState;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * Assigns one change its position and time, and applies its effect on the table as a whole, such as a truncate or the
 * end of a snapshot. It touches no row.
 */
public final class ChangeSequencer {
    /** Partition names are hashed to this many numbers. A collision only means that changes are ordered by arrival. */
    private static final int PARTITION_NUMBERS = (1 << 14) - 1;

    private final Input.Change input;
    private final Table table;
    private final TableState state;
    private final ChangeOrder order;
    private final TableLoads loads;
    private final long now;
    private final int partition;

    public ChangeSequencer(Header header, Input.Change input, long nowMicros) {
        this.input = input;
        this.table = input.feed();
        this.state = header.table(table);
        this.order = state.order;
        this.loads = new TableLoads(header, table);
        this.now = nowMicros;
        Split split = input.origin().firstSplit();
        this.partition = split == null || split.judgesOwnLateness()
                ? 0
                : 1 + Math.floorMod(Digests.of(split.name()), PARTITION_NUMBERS);
    }

    public ChangePosition place() {
        ChangePosition placed = place(input.change());
        state.review();
        return placed;
    }

    private ChangePosition place(TableChange change) {
        if (change instanceof TableChange.Upsert row) {
            return row(row);
        } else if (change instanceof TableChange.Move move) {
            return row(move.to());
        } else if (change instanceof TableChange.Delete delete) {
            return change(delete.source(), delete.time(), table.ownTime(delete.values()));
        } else if (change instanceof TableChange.Truncate truncate) {
            ChangePosition placed = change(truncate.source(), truncate.source().logTime(), OptionalLong.empty());
            boolean isNew = order.truncate(placed.provenance(), placed.timeMicros());
            if (isNew) {
                loads.noteCleared(placed.timeMicros());
            }
            return new ChangePosition(placed.provenance(), placed.timeMicros(), placed.eventTime(), isNew);
        }
        OptionalLong time = OptionalLong.empty();
        if (change instanceof TableChange.Heartbeat heartbeat) {
            time = OptionalLong.of(heartbeat.timeMicros());
            snapshotIsOver(
                    snapshot -> (snapshot.isFirst && partition == 0) || heartbeat.timeMicros() >= snapshot.firstTime);
        } else if (change instanceof TableChange.SnapshotComplete && partition == 0) {
            // The signal is ignored in a partition, where it says nothing of the other partitions, nor of which
            // snapshot it ends.
            order.snapshots.forEach(snapshot -> snapshot.hasLastRow = true);
            snapshotIsOver(snapshot -> true);
            state.isLoaded = true;
        } else if (change instanceof TableChange.LoadBegins load) {
            loads.begin(load, now);
        } else if (change instanceof TableChange.LoadEnds load) {
            loads.end(load);
        }
        OptionalLong written =
                change instanceof TableChange.Tombstone tombstone ? tombstone.time() : OptionalLong.empty();
        Provenance given = provenance(Kind.TOMBSTONE, change.source().readAt(written), Times.BEGINNING);
        return new ChangePosition(given, written.orElse(now), time, true);
    }

    private ChangePosition row(TableChange.Upsert row) {
        OptionalLong ownTime = table.time().isPresent() ? row.time() : OptionalLong.empty();
        long sortTime = ownTime.orElse(Times.BEGINNING);
        return switch (row.snapshot()) {
            case NO -> change(row.source(), row.time(), ownTime);
            case PLAIN, LOADED -> {
                boolean isInLoad = state.isLoading || !state.wasReady;
                if (row.snapshot() == TableChange.Snapshot.LOADED) {
                    noteSnapshotTime(row, state.loadTime == Times.BEGINNING);
                }
                long from =
                        ownTime.orElse(isInLoad ? state.loadTime : row.time().orElse(now));
                ChangeSource source = ChangeSource.NONE.readAt(row.source().readTime());
                yield new ChangePosition(provenance(Kind.UNPOSITIONED, source, sortTime), from, ownTime, true);
            }
            case UNMARKED -> unmarked(row, ownTime, !state.wasReady);
            case FIRST_ROW, ROW, LAST_ROW -> marked(row, ownTime);
        };
    }

    private ChangePosition marked(TableChange.Upsert row, OptionalLong ownTime) {
        Provenance given = provenance(Kind.SNAPSHOT, row.source(), ownTime.orElse(Times.BEGINNING));
        ConnectorSnapshot snapshot = order.snapshotOf(given, row.snapshot(), state.wasReady);
        if (snapshot == null) {
            return unmarked(row, ownTime, false);
        }
        noteSnapshotTime(row, snapshot.isFirst);
        if (row.snapshot() == TableChange.Snapshot.LAST_ROW) {
            snapshotIsOver(each -> each.epoch == snapshot.epoch);
        }
        long from = ownTime.orElse(ChangeOrder.timeOf(snapshot, now));
        OptionalLong eventTime = ownTime.isPresent() || snapshot.isFirst ? ownTime : row.time();
        return new ChangePosition(ChangeOrder.place(given, snapshot), from, eventTime, true);
    }

    /** Places a row of an unmarked snapshot. That may be incremental, so the row supersedes only its own key. */
    private ChangePosition unmarked(TableChange.Upsert row, OptionalLong ownTime, boolean isFirst) {
        Provenance given = provenance(Kind.UNMARKED, row.source(), ownTime.orElse(Times.BEGINNING));
        noteSnapshotTime(row, isFirst);
        boolean isRepeat = row.time().orElse(Times.END) <= state.snapshotTime;
        OptionalLong eventTime = ownTime.isPresent() || isFirst || isRepeat ? ownTime : row.time();
        long from = eventTime.orElse(isFirst || isRepeat ? Times.BEGINNING : now);
        return new ChangePosition(order.place(given), from, eventTime, true);
    }

    private ChangePosition change(ChangeSource source, OptionalLong time, OptionalLong ownTime) {
        boolean isInLog = source.position().isKnown();
        // A partition keeps a key's changes in order even where their log times are not, so the log time is not used
        // there.
        boolean goesByLogTime = partition == 0 && table.time().isEmpty();
        long logTime = goesByLogTime ? source.logTime().orElse(Times.BEGINNING) : Times.BEGINNING;
        long sortTime = isInLog ? Times.BEGINNING : ownTime.orElse(logTime);
        Provenance placed = order.place(provenance(isInLog ? Kind.LOG : Kind.UNPOSITIONED, source, sortTime));
        snapshotIsOver(snapshot -> placed.epoch() >= snapshot.epoch && placed.isOfSameTable(snapshot.table));
        boolean isInLoad =
                (state.isLoading || !state.wasReady) && input.origin().firstSplit() != null;
        return new ChangePosition(
                placed, time.orElse(source.logTime().orElse(isInLoad ? state.loadTime : now)), time, true);
    }

    private void snapshotIsOver(Predicate<ConnectorSnapshot> which) {
        if (order.hasOpenSnapshot()) {
            loads.endSnapshots(which, now);
        }
        // Only posted events mark the table as loaded here. A split's reader knows where its records end, and says so
        // itself.
        state.isLoaded |= input.origin() instanceof Origin.Event;
    }

    private void noteSnapshotTime(TableChange.Upsert row, boolean isFirst) {
        if (isFirst) {
            state.snapshotTime = Math.max(state.snapshotTime, row.time().orElse(Times.BEGINNING));
        }
    }

    private Provenance provenance(Kind kind, ChangeSource source, long sortTime) {
        int number = order.numberOf(source.table());
        long logTime = source.logTime().orElse(Times.BEGINNING);
        long readTime = source.readTime().orElse(Times.BEGINNING);
        return new Provenance(kind, order.epoch, number, source.position(), logTime, readTime, sortTime, partition);
    }

    /**
     * A change's place among the others of its table.
     *
     * @param timeMicros from when it holds, unless its predecessor's time is later
     * @param eventTime what it moves the table's watermark to, if it does
     * @param isNew false for a truncate that has come before
     */
    public record ChangePosition(Provenance provenance, long timeMicros, OptionalLong eventTime, boolean isNew) {}
}
