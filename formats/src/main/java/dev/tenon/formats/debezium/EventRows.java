package dev.tenon.formats.debezium;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.encode.OutputRow;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the rows inside a table's events. Thread-safe. */
final class EventRows {
    private record KnownSchema(RawRecord schema, DebeziumEncoding encoding) {}

    private final Schema declared;
    private final UnaryOperator<ConnectSchema> rowSchema;
    private final RowDecoder decoder;
    private final List<ColumnReader> columns;
    private final IntPredicate identifying;
    private final Predicate<String> isPlaceholder;

    /**
     * Whether the key is read from fields. If so, a row with none of the columns is refused for its lack of a key,
     * which need not stop the table.
     */
    private final boolean hasKeyInFields;

    private final AmbiguousValues ambiguities;
    private final DebeziumEncoding schemaless;
    private final DebeziumEncoding schemalessOfConnector;

    // Every event repeats its schema, so the last one is kept, for values and for keys.
    private final AtomicReference<@Nullable KnownSchema> valueSchema = new AtomicReference<>();
    private final AtomicReference<@Nullable KnownSchema> keySchema = new AtomicReference<>();

    /**
     * Creates the reader of one feed.
     *
     * @param isPlaceholder recognises the text that stands for a value which the database left out
     * @param rowSchema given a record's schema, returns the part of it that the columns read
     */
    EventRows(Feed feed, RowDecoder decoder, Predicate<String> isPlaceholder, UnaryOperator<ConnectSchema> rowSchema) {
        this.isPlaceholder = isPlaceholder;
        this.rowSchema = rowSchema;
        this.declared = feed.schema();
        this.decoder = decoder;
        this.columns = decoder.columns();
        this.identifying = feed instanceof Table table ? table.key()::contains : position -> false;
        this.hasKeyInFields = columns.stream()
                .anyMatch(column ->
                        identifying.test(column.position()) && !(column.column().reads() instanceof Column.Attribute));
        this.ambiguities =
                new AmbiguousValues(declared.timezone(), feed.format().hasTextDecimals());
        this.schemaless = new DebeziumEncoding(decoder, declared.timezone(), ConnectSchema.NONE, null, isPlaceholder);
        this.schemalessOfConnector =
                new DebeziumEncoding(decoder, declared.timezone(), ConnectSchema.NONE, ambiguities, isPlaceholder);
    }

    /** Reads all the columns of a row. Those that it lacks are NULL. */
    @Nullable
    Object[] whole(RawRecord row, @Nullable RawRecord schema, Function<String, @Nullable String> attributes)
            throws BadRow {
        return read(row, encoding(schema, valueSchema), attributes, RowDecoder.ALL_COLUMNS);
    }

    /** Reads a deleted row. Only its key must be valid, since a database may give nothing else correctly. */
    @Nullable
    Object[] deleted(RawRecord row, @Nullable RawRecord schema, Function<String, @Nullable String> attributes)
            throws BadRow {
        return read(row, encoding(schema, valueSchema), attributes, identifying);
    }

    /** Reads the fields of a Kafka record's key as a row. */
    @Nullable
    Object[] ofKey(RawRecord key, @Nullable RawRecord schema, Function<String, @Nullable String> attributes)
            throws BadRow {
        return read(key, encoding(schema, keySchema), attributes, identifying);
    }

    /** An event's old row, as {@link #deleted} reads it. */
    @Nullable
    Object[] before(RawRecord row, ChangeEvent event) throws BadRow {
        return readOf(event, row, identifying);
    }

    /** Reads an event's new row. A connector sends every column, so only an optional one may be missing. */
    @Nullable
    Object[] after(RawRecord row, ChangeEvent event) throws BadRow {
        @Nullable Object[] values = readOf(event, row, RowDecoder.ALL_COLUMNS);
        DebeziumEncoding encoding = encoding(event.schema(), valueSchema);
        boolean isComplete =
                !event.isPlain() && (encoding.hasSchema() || event.source().isOfConnector());
        TopLevelFields fields = null;
        for (ColumnReader column : columns) {
            if (isComplete
                    && values[column.position()] == null
                    && !column.path().isEmpty()) {
                fields = fields == null ? new TopLevelFields(row, decoder.json()) : fields;
                checkIsNull(column, fields, event, encoding.schemaOf(column));
            }
        }
        return values;
    }

    private void checkIsNull(ColumnReader column, TopLevelFields fields, ChangeEvent event, ConnectSchema schema)
            throws BadRow {
        String name = column.column().name();
        String field = column.path().get(0);
        if (fields.find(field) == null && !column.column().isOptional()) {
            List<String> unused = fields.names().stream()
                    .filter(other -> columns.stream().noneMatch(each -> reads(each, other)))
                    .toList();
            String table = event.source().table() == null
                    ? ""
                    : " of " + event.source().table();
            String hint = FieldNames.nearest(field, unused)
                    .map(near -> " (the nearest is " + near + ")")
                    .orElse("");
            throw new BadRow(
                    "column %s: the change%s has no field %s%s; correct the column's name or path, or if the database table may lack it, declare it as {type: %s, optional: true}"
                            .formatted(
                                    name,
                                    table,
                                    field,
                                    hint,
                                    column.column().type().yamlLabel()));
        } else if (event.mayOmitValues() && Placeholders.lackFor(schema)) {
            throw new BadRow(
                    "column %s: it is NULL, which is also how Debezium gives a large array of this type that did not change; give the database table REPLICA IDENTITY FULL"
                            .formatted(name));
        }
    }

    private static boolean reads(ColumnReader column, String field) {
        return !column.path().isEmpty() && FieldNames.match(field, column.path().get(0));
    }

    private @Nullable Object[] readOf(ChangeEvent event, RawRecord row, IntPredicate needed) throws BadRow {
        DebeziumEncoding encoding = encoding(event.schema(), valueSchema);
        if (encoding.hasSchema() || !event.source().isOfConnector()) {
            return read(row, encoding, event.attributes(), needed);
        }
        boolean wasSettled = ambiguities.hasTextDecimals();
        try {
            return read(row, schemalessOfConnector, event.attributes(), needed);
        } catch (BadRow refusal) {
            if (wasSettled || !ambiguities.hasTextDecimals()) {
                throw refusal;
            }
            // Another value of this row has shown how decimals are written.
            return read(row, schemalessOfConnector, event.attributes(), needed);
        }
    }

    private DebeziumEncoding encoding(@Nullable RawRecord schema, AtomicReference<@Nullable KnownSchema> last)
            throws BadRow {
        if (schema == null) {
            return schemaless;
        }
        KnownSchema known = last.get();
        if (known == null || !known.schema().equals(schema)) {
            ConnectSchema row = rowSchema.apply(ConnectSchema.of(decoder.json().parse(schema)));
            known = new KnownSchema(
                    schema, new DebeziumEncoding(decoder, declared.timezone(), row, null, isPlaceholder));
            last.set(known);
        }
        return known.encoding();
    }

    private @Nullable Object[] read(
            RawRecord row,
            DebeziumEncoding encoding,
            Function<String, @Nullable String> attributes,
            IntPredicate needed)
            throws BadRow {
        @Nullable
        Object[] values = needed.equals(RowDecoder.ALL_COLUMNS) && !hasKeyInFields
                ? decoder.readWhole(row, attributes, encoding)
                : decoder.read(row, attributes, encoding, needed);
        markInsideUnavailable(row, values);
        compute(values);
        return values;
    }

    /** Marks the columns inside an unavailable hstore. Its placeholder is an object too, so they would read NULL. */
    private void markInsideUnavailable(RawRecord row, @Nullable Object[] values) throws BadRow {
        TopLevelFields fields = null;
        for (ColumnReader column : columns) {
            if (values[column.position()] == null && column.path().size() > 1) {
                fields = fields == null ? new TopLevelFields(row, decoder.json()) : fields;
                String field = fields.find(column.path().get(0));
                RawRecord object = field == null ? null : fields.object(field);
                if (object != null && Placeholders.match(object)) {
                    values[column.position()] = TableChange.Unavailable.VALUE;
                }
            }
        }
    }

    /** Marks the placeholders in a row that was read from cells of text. */
    void markUnavailable(@Nullable Object[] values) throws BadRow {
        for (int i = 0; i < values.length; i++) {
            Type type = declared.columns().get(i).type();
            Object value = values[i] != null && type.isNested() ? OutputRow.print(type, values[i]) : values[i];
            if (value instanceof String text && Placeholders.match(text.replaceAll("^\"|\"$", ""))) {
                values[i] = TableChange.Unavailable.VALUE;
            }
        }
        compute(values);
    }

    /** Fills the computed columns. One that reads an unavailable column is unavailable too, and keeps its old value. */
    private void compute(@Nullable Object[] values) throws BadRow {
        List<Integer> unavailable = new ArrayList<>();
        for (int i = 0; i < values.length; i++) {
            if (values[i] == TableChange.Unavailable.VALUE) {
                unavailable.add(i);
                values[i] = null;
            }
        }
        decoder.compute(values);
        for (int i = 0; i < values.length && !unavailable.isEmpty(); i++) {
            Column column = declared.columns().get(i);
            if (unavailable.stream()
                    .anyMatch(input -> isComputedFrom(column, declared.columns().get(input)))) {
                unavailable.add(i);
            }
        }
        unavailable.forEach(position -> values[position] = TableChange.Unavailable.VALUE);
    }

    static boolean isComputedFrom(Column column, Column input) {
        if (!(column.reads() instanceof Column.Computed computed)) {
            return false;
        }
        String outsideLiterals = computed.expr().sql().replaceAll("'[^']*'", "");
        return Pattern.compile("(?<!\\w)" + Pattern.quote(input.name()) + "(?![\\w(])", Pattern.CASE_INSENSITIVE)
                .matcher(outsideLiterals)
                .find();
    }
}
