package dev.tenon.delta.kernel;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.operator.Key;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.engine.decode.ValueEncoding;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Decodes the rows of a Delta table that feeds a keyed table. */
record KeyedRows(Table table, RowDecoder decoder) {
    /**
     * A row that can be read.
     *
     * @param key its key's digest
     * @param time that of the table's {@code time} column; zero for all rows of a table that names none
     */
    record Keyed(@Nullable Object[] values, long key, long time) {
        /** Returns a digest of the key and the time. Two different rows that share it violate the key. */
        long version() {
            return Digests.combine(key, time);
        }
    }

    KeyedRows(Table table) {
        this(table, new RowDecoder(table.schema()));
    }

    Keyed read(TypedRecord record) throws BadRow {
        @Nullable Object[] values = decoder.decode(record, FeedDecoder.NO_ATTRIBUTES);
        for (int column : table.key()) {
            if (values[column] == null) {
                throw isNull(column, "part of the table's key");
            }
        }
        OptionalLong time = table.ownTime(values);
        if (table.time().isPresent() && time.isEmpty()) {
            throw isNull(table.time().getAsInt(), "the table's time");
        }
        return new Keyed(values, Key.ofColumns(table.key(), values).digest(), time.orElse(0));
    }

    /** Decodes a row, or returns null if it cannot be read. */
    @Nullable
    Keyed tryToRead(TypedRecord record) {
        try {
            return read(record);
        } catch (BadRow reportedWhenItWasAdded) {
            return null;
        }
    }

    /** The columns that {@link #keyOf} needs. */
    List<Column> keyColumns() {
        List<Column> all = table.schema().columns();
        List<Column> key = table.key().stream().map(all::get).toList();
        return key.stream().anyMatch(column -> column.reads() instanceof Column.Computed) ? all : key;
    }

    /** The digest of a row's key, whatever its other columns hold; empty if the key has a NULL. */
    OptionalLong keyOf(TypedRecord record) throws BadRow {
        @Nullable
        Object[] values = decoder.read(record, FeedDecoder.NO_ATTRIBUTES, ValueEncoding.PLAIN, table.key()::contains);
        decoder.compute(values);
        return table.key().stream().anyMatch(column -> values[column] == null)
                ? OptionalLong.empty()
                : OptionalLong.of(Key.ofColumns(table.key(), values).digest());
    }

    /** Whether a row's key has a NULL. No lookup could find such a row, so the table loses nothing without it. */
    boolean hasNullKey(TypedRecord record) {
        try {
            return keyOf(record).isEmpty();
        } catch (BadRow unreadable) {
            return false;
        }
    }

    /** Returns a digest that is equal for rows or values with equal contents. */
    static long digest(@Nullable Object value) {
        if (value instanceof TypedRecord record) {
            return Digests.combine(digest(record.names()), digest(record.values()));
        } else if (value instanceof List<?> items) {
            long digest = items.size();
            for (Object item : items) {
                digest = Digests.combine(digest, digest(item));
            }
            return digest;
        }
        return value == null ? -1 : Digests.of(JsonValues.text(value));
    }

    private BadRow isNull(int column, String role) {
        return new BadRow("column %s: it is NULL, but it is %s; give every row a value for it"
                .formatted(table.schema().columns().get(column).name(), role));
    }
}
