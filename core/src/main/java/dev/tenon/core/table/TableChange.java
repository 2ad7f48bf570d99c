package dev.tenon.core.table;

import java.util.Arrays;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What one event says about a table. A time is in microseconds, and empty where the event gives none. */
public sealed interface TableChange {
    default ChangeSource source() {
        return ChangeSource.NONE;
    }

    /** The values of the row that it leaves or deletes; null if it is about no one row. */
    default @Nullable Object @Nullable [] values() {
        return this instanceof Move move ? move.to().values() : null;
    }

    /** The time of the version that it makes, if it gives one. */
    default OptionalLong eventTime() {
        if (this instanceof Upsert upsert) {
            return upsert.time();
        } else if (this instanceof Delete delete) {
            return delete.time();
        }
        return this instanceof Move move ? move.to().time() : OptionalLong.empty();
    }

    /** A row's new values, one for each declared column; {@link Unavailable#VALUE} keeps a column's earlier value.
     *
     * @param time that of the table's {@code time} column where it names one, and else the log's
     * @param needsFreeKey for a new row of an origin that does not itself keep the table's key unique
     */
    record Upsert(
            @Nullable Object[] values, OptionalLong time, ChangeSource source, Snapshot snapshot, boolean needsFreeKey)
            implements TableChange {
        public Upsert(@Nullable Object[] values, OptionalLong time, ChangeSource source, Snapshot snapshot) {
            this(values, time, source, snapshot, false);
        }

        public Upsert needingFreeKey() {
            return new Upsert(values, time, source, snapshot, true);
        }
    }

    /**
     * A row is gone. Only the key's columns of {@code values} are read, and the {@code time} column.
     *
     * @param time the later of that column and the log's time
     */
    record Delete(@Nullable Object[] values, OptionalLong time, ChangeSource source) implements TableChange {}

    /**
     * A Kafka record with a key and no value. It deletes whatever came before it in its partition.
     * @param time the record's timestamp
     * @param source names the database table, where that is known; then no other one's row is deleted
     */
    record Tombstone(@Nullable Object[] values, OptionalLong time, ChangeSource source) implements TableChange {
        public Tombstone(@Nullable Object[] values, OptionalLong time) {
            this(values, time, ChangeSource.NONE);
        }
    }

    /** A row's key has changed. Its unavailable values are those that it had under the old key. */
    record Move(Delete from, Upsert to) implements TableChange {
        @Override
        public ChangeSource source() {
            return to.source();
        }

        /** Returns the new row, with its unavailable values filled in from the old row if there was one. */
        public Upsert completedBy(@Nullable Object @Nullable [] old) {
            @Nullable Object[] values = to.values().clone();
            for (int i = 0; old != null && i < values.length; i++) {
                if (values[i] == Unavailable.VALUE) {
                    values[i] = old[i];
                }
            }
            return new Upsert(values, to.time(), to.source(), to.snapshot(), to.needsFreeKey());
        }
    }

    /** All earlier rows of the source's table are gone. */
    record Truncate(ChangeSource source) implements TableChange {}

    /** The database's log has been read up to this time. */
    record Heartbeat(long timeMicros) implements TableChange {}

    /** A connector says that its snapshot is complete, though no row did. */
    record SnapshotComplete() implements TableChange {}

    /**
     * Tenon begins to read the table's origin whole. Stream rows wait until {@link LoadEnds}, the feed's splits start
     * anew, and all that follows is newer than all that is stored, whatever its position.
     *
     * @param id not zero, and not that of the load before. A repeat begins nothing.
     * @param time from when its rows hold, unless they have times of their own; empty for now
     * @param replacesPast whether its rows tell each key's whole history, so that the stored versions go
     */
    record LoadBegins(long id, OptionalLong time, boolean replacesPast) implements TableChange {}

    /**
     * The origin has been read whole, so the keys that it lacks are deleted.
     *
     * @param id that of the load; zero for a first reading, which needs no {@link LoadBegins}
     */
    record LoadEnds(long id) implements TableChange {
        /** Ends whichever load is under way. */
        public static final LoadEnds ANY = new LoadEnds(-1);
    }

    /** An event that changes nothing, such as a tombstone over HTTP or a connector's own heartbeat. */
    record Nothing() implements TableChange {}

    /** Whether a row is part of a snapshot. */
    enum Snapshot {
        /** An ordinary change, outside any snapshot. */
        NO,
        /** A plain row, which is part of the load if one is under way, and else a change. */
        PLAIN,
        /** A row that Tenon has itself read from a database or a Delta table, in a load. */
        LOADED,
        /** A connector has read it, but does not say whether for a whole snapshot or an incremental one. */
        UNMARKED,
        FIRST_ROW,
        ROW,
        LAST_ROW;

        /** Whether it belongs to a connector's snapshot of the whole table. */
        public boolean isMarked() {
            return this == FIRST_ROW || this == ROW || this == LAST_ROW;
        }
    }

    /** Stands in a row for a value that the database left out because it did not change. */
    enum Unavailable {
        VALUE;

        public static boolean isIn(@Nullable Object[] values) {
            return Arrays.asList(values).contains(VALUE);
        }

        /** Returns a copy of the values in which the unavailable ones are NULL. */
        public static @Nullable Object[] asNull(@Nullable Object[] values) {
            return Arrays.stream(values)
                    .map(value -> value == VALUE ? null : value)
                    .toArray();
        }
    }
}
