package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Key;
import dev.tenon.core.spec.ChangeFormat;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.formats.debezium.RecordKey.Fields;
import dev.tenon.formats.debezium.RecordKey.Single;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Relates the keys of Kafka records to a table's key. Thread-safe.
 *
 * <p>The bytes {@code 1234} are also a binary integer. They are read as text, which is right after a restart too,
 * because a row whose binary key looks like that is refused until the table says {@code record-key: binary}.
 */
final class RecordKeys {
    /**
     * How a row's record key, which Debezium takes from the primary key, compares with the table's key.
     *
     * @param holdsKey whether the table's key is part of it, and so cannot change in an update
     * @param hasMore whether it has other parts, so that two rows may share the table's key
     */
    record Fit(boolean holdsKey, boolean hasMore) {
        static final Fit SAME = new Fit(true, false);
        static final Fit OTHER = new Fit(false, true);
    }

    private final Table table;
    private final RowDecoder decoder;
    private final EventRows rows;
    private final ChangeFormat.RecordKey setting;

    /** The columns that make up the table's key, with those that they are computed from in place of computed ones. */
    private final List<ColumnReader> inputs = new ArrayList<>();

    private final @Nullable ColumnReader ofAttribute;

    private volatile boolean hasSeenBinary;
    private volatile boolean hasSeenOtherKey;

    RecordKeys(Table table, RowDecoder decoder, EventRows rows) {
        this.table = table;
        this.decoder = decoder;
        this.rows = rows;
        this.setting = table.format().recordKey();
        table.key().forEach(position -> addInputs(decoder.columns().get(position)));
        this.ofAttribute = inputs.stream()
                .filter(input -> input.column().reads() instanceof Column.Attribute attribute
                        && attribute.name().equalsIgnoreCase("key"))
                .findFirst()
                .orElse(null);
    }

    private void addInputs(ColumnReader column) {
        if (!(column.column().reads() instanceof Column.Computed)) {
            inputs.add(column);
            return;
        }
        for (ColumnReader other : decoder.columns()) {
            boolean mayBeRead =
                    other.position() < column.position() || !(other.column().reads() instanceof Column.Computed);
            if (mayBeRead && EventRows.isComputedFrom(column.column(), other.column())) {
                addInputs(other);
            }
        }
    }

    /** Parses a record's key, or returns null if it has none or the table ignores keys. */
    @Nullable
    RecordKey parse(@Nullable RawRecord key) throws BadRow {
        if (key == null || key.size() == 0 || setting == ChangeFormat.RecordKey.IGNORED) {
            return null;
        }
        if (setting == ChangeFormat.RecordKey.BINARY) {
            return RecordKey.ofBinary(key.text());
        }
        RecordKey parsed = RecordKey.of(key, decoder.json());
        return setting == ChangeFormat.RecordKey.TEXT && parsed instanceof Single single
                ? new Single(single.text() == null ? new String(key.text(), UTF_8) : single.text(), null)
                : parsed;
    }

    /** Replaces a binary {@code key} attribute by its text, if the table's key reads that attribute. */
    Function<String, @Nullable String> attributes(@Nullable RecordKey key, Function<String, @Nullable String> given)
            throws BadRow {
        if (ofAttribute == null || !(key instanceof Single single) || single.binary() == null) {
            return given;
        }
        boolean isBinary = isBinary(single, ofAttribute);
        hasSeenBinary |= isBinary;
        return name -> isBinary && name.equals("key") ? single.binary() : given.apply(name);
    }

    /** Compares a row with its own record's key, which shows what a tombstone's key would mean. */
    Fit observe(RecordKey key, @Nullable Object[] values, Function<String, @Nullable String> attributes) throws BadRow {
        if (ofAttribute != null) {
            return Fit.SAME;
        } else if (key instanceof Fields fields) {
            Fit fit = new Fit(isIn(fields), hasMore(fields));
            if (fit.holdsKey() && !names(fields, values, attributes)) {
                hasSeenOtherKey = true;
            }
            return fit;
        }
        Single single = (Single) key;
        ColumnReader column = decoder.columns().get(table.key().get(0));
        Object ofText = tryToRead(single.text(), column);
        if (table.key().size() == 1 && isSame(ofText, column, values)) {
            return Fit.SAME;
        } else if (table.key().size() == 1 && isSame(ofBinary(single, column), column, values)) {
            hasSeenBinary = true;
            if (ofText != null) {
                throw twoReadings(single);
            }
            return Fit.SAME;
        }
        hasSeenOtherKey = true;
        return Fit.OTHER;
    }

    /** The row that a key names, with values in the columns of the table's key. */
    @Nullable
    Object[] rowOf(RecordKey key, Function<String, @Nullable String> attributes) throws BadRow {
        @Nullable
        Object[] values = key instanceof Fields fields ? rowOf(fields, attributes) : rowOf((Single) key, attributes);
        if (hasSeenOtherKey && setting == ChangeFormat.RecordKey.DETECTED) {
            throw new BadRow(
                    "the record's key is to name the deleted row, but other rows came under keys that are not their (%s); declare the key that the records have, as in {type: string, attribute: key}, or to pass over tombstones add: record-key: ignored"
                            .formatted(table.keyNames()));
        }
        return values;
    }

    private @Nullable Object[] rowOf(Fields key, Function<String, @Nullable String> attributes) throws BadRow {
        List<String> lacking = lacking(key);
        if (!lacking.isEmpty()) {
            throw new BadRow(
                    "the record's key has the fields (%s), and not %s, so it names no row; make those fields the table's key, or to pass over tombstones add: record-key: ignored"
                            .formatted(String.join(", ", key.members().names()), String.join(", ", lacking)));
        }
        return rows.ofKey(key.members().record(), key.schema(), attributes);
    }

    private @Nullable Object[] rowOf(Single key, Function<String, @Nullable String> attributes) throws BadRow {
        @Nullable Object[] values = rows.ofKey(new TypedRecord(), null, attributes);
        if (inputs.stream().allMatch(input -> input.path().isEmpty())) {
            return values;
        } else if (table.key().size() != 1) {
            throw new BadRow(
                    "the record's key is a single value, but the table's key has %s columns; send the key as a JSON object"
                            .formatted(table.key().size()));
        }
        ColumnReader column = decoder.columns().get(table.key().get(0));
        if (isBinary(key, column)) {
            values[column.position()] = ofBinary(key, column);
        } else if (key.text() != null) {
            values[column.position()] = column.fromText(key.text());
        } else {
            throw new BadRow("the record's key is neither text nor a binary %s; if it is Avro, add schema-registry: URL"
                    .formatted(column.column().type() == Type.STRING ? "number or UUID" : "number of 2, 4 or 8 bytes"));
        }
        return values;
    }

    private boolean isBinary(Single key, ColumnReader column) throws BadRow {
        if (ofBinary(key, column) == null) {
            return false;
        } else if (key.text() == null) {
            return true;
        }
        // Text is assumed until a row has shown that keys are binary. A key that contradicts this is refused.
        boolean readsAsText = tryToRead(key.text(), column) != null;
        if (readsAsText == hasSeenBinary) {
            throw twoReadings(key);
        }
        return hasSeenBinary;
    }

    private static BadRow twoReadings(Single key) {
        return new BadRow(
                "the record's key could be the text \"%s\" or the binary %s; say which the topic has with record-key: text or record-key: binary on the table"
                        .formatted(String.valueOf(key.text()).replaceAll("\\p{Cc}", " "), key.binary()));
    }

    private static @Nullable Object ofBinary(Single key, ColumnReader column) {
        // The binary reading is an integer, which the eight bytes of a double are not.
        return column.column().type() == Type.DOUBLE ? null : tryToRead(key.binary(), column);
    }

    private static @Nullable Object tryToRead(@Nullable String text, ColumnReader column) {
        try {
            return text == null ? null : column.fromText(text);
        } catch (BadRow ofAnotherType) {
            return null;
        }
    }

    private boolean isSame(@Nullable Object value, ColumnReader column, @Nullable Object[] values) {
        @Nullable Object[] named = new Object[values.length];
        named[column.position()] = value;
        return haveOneKey(named, values);
    }

    private boolean names(Fields key, @Nullable Object[] values, Function<String, @Nullable String> attributes) {
        try {
            return haveOneKey(rows.ofKey(key.members().record(), key.schema(), attributes), values);
        } catch (BadRow unreadable) {
            return false;
        }
    }

    boolean haveOneKey(@Nullable Object[] row, @Nullable Object[] other) {
        return Key.ofColumns(table.key(), row).equals(Key.ofColumns(table.key(), other));
    }

    /** The fields of the table's key that a record's key does not have. */
    private List<String> lacking(Fields key) {
        return inputs.stream()
                .filter(input -> !input.path().isEmpty())
                .map(input -> input.path().get(0))
                .filter(field -> key.members().find(field) == null)
                .toList();
    }

    /** Whether the table's key is among these fields. */
    boolean isIn(Fields key) {
        return lacking(key).isEmpty();
    }

    private boolean hasMore(Fields key) {
        return key.members().names().stream()
                .anyMatch(field -> !field.equals(RecordKey.PHYSICAL_TABLE) && !isOfKey(key.members(), field));
    }

    /** Whether the table's key reads this one of an object's fields. */
    boolean isOfKey(TopLevelFields object, String field) {
        return inputs.stream()
                .anyMatch(input -> !input.path().isEmpty()
                        && field.equals(object.find(input.path().get(0))));
    }
}
