package dev.tenon.join.table;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What one event says about a table. A time is in microseconds, and empty where the event gives none. */
public sealed interface TableChange {
    /**
     * A row's new values, one for each declared column; {@link Unavailable#VALUE} keeps a column's earlier value. The
     * time is that of the table's {@code time} column where it names one. A plain row of a file is a snapshot row.
     */
    record Upsert(@Nullable Object[] values, OptionalLong time, LogPosition position, Snapshot snapshot)
            implements TableChange {}

    /** A row is gone. Only the key's columns of {@code values} are read. */
    record Delete(@Nullable Object[] values, OptionalLong time, LogPosition position) implements TableChange {}

    /** A row's key has changed. Its unavailable values are those that it had under the old key. */
    record Move(Delete from, Upsert to) implements TableChange {
        /** The new row, given the old one's values if it was there. */
        public Upsert completedBy(@Nullable Object @Nullable [] old) {
            @Nullable Object[] values = to.values().clone();
            for (int i = 0; old != null && i < values.length; i++) {
                if (values[i] == Unavailable.VALUE) {
                    values[i] = old[i];
                }
            }
            return new Upsert(values, to.time(), to.position(), to.snapshot());
        }
    }

    /** All rows from before this time and position are gone. */
    record Truncate(OptionalLong time, LogPosition position) implements TableChange {}

    /** The database's log has been read up to this time. */
    record Heartbeat(long timeMicros) implements TableChange {}

    /** The snapshot is complete, though no row said so. */
    record SnapshotComplete() implements TableChange {}

    /** An event that changes nothing, such as a tombstone over HTTP or a connector's own heartbeat. */
    record Nothing() implements TableChange {}

    /** Whether a row is part of a snapshot, and whether it ends it. */
    enum Snapshot {
        NO,
        ROW,
        LAST_ROW
    }

    /** Stands in a row for a value that the database left out because it did not change. */
    enum Unavailable {
        VALUE
    }
}
