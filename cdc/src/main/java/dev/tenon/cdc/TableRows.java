package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.Encoding;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.join.expr.Expr;
import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Schema;
import dev.tenon.join.spec.Table;
import dev.tenon.join.table.TableChange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the rows inside a table's events. Thread-safe. */
final class TableRows {
    private record KnownSchema(byte[] text, Encoding encoding) {
        boolean is(Members.Span schema) {
            return Arrays.equals(text, 0, text.length, schema.data(), schema.start(), schema.end());
        }
    }

    private final Schema declared;
    private final List<Integer> keyColumns;
    private final RowDecoder decoder;
    private final Encoding schemaless;
    private final IntPredicate identifying;

    // Every event repeats its schema, so the last one is kept, for values and for keys.
    private final AtomicReference<@Nullable KnownSchema> valueSchema = new AtomicReference<>();
    private final AtomicReference<@Nullable KnownSchema> keySchema = new AtomicReference<>();

    TableRows(Feed feed, RowDecoder decoder) {
        this.declared = feed.schema();
        this.keyColumns = feed instanceof Table table ? table.key() : List.of();
        this.decoder = decoder;
        this.schemaless = new DebeziumEncoding(decoder, declared.timezone(), ConnectSchema.NONE);
        this.identifying = keyColumns::contains;
    }

    /** All the columns of a row. */
    @Nullable
    Object[] whole(Members.Span row, Members.@Nullable Span schema, Function<String, @Nullable String> attributes)
            throws BadRow {
        return read(row, encoding(schema, valueSchema), attributes, RowDecoder.ALL_COLUMNS);
    }

    /** A deleted row, of which a database may give only the key right. */
    @Nullable
    Object[] deleted(Members.Span row, Members.@Nullable Span schema, Function<String, @Nullable String> attributes)
            throws BadRow {
        return read(row, encoding(schema, valueSchema), attributes, identifying);
    }

    /** The row that a Kafka record's key names: an object, with its schema or without, or the value of a lone column. */
    @Nullable
    Object[] ofKey(byte[] key, Function<String, @Nullable String> attributes) throws BadRow {
        String text = new String(key, UTF_8);
        if (!text.stripLeading().startsWith("{")) {
            return ofLoneKey(text, attributes);
        }
        Members members = Members.of(Members.Span.of(key), decoder.json());
        String lone = members.text("payload");
        if (lone != null && members.has("schema") && members.names().size() == 2) {
            return ofLoneKey(lone, attributes);
        }
        Members.Span payload = members.isWrapper() ? members.object("payload") : null;
        return payload == null
                ? read(members.span(), schemaless, attributes, identifying)
                : read(payload, encoding(members.object("schema"), keySchema), attributes, identifying);
    }

    private @Nullable Object[] ofLoneKey(String text, Function<String, @Nullable String> attributes) throws BadRow {
        if (keyColumns.size() != 1) {
            throw new BadRow(
                    "the record's key is a single value, but the table's key has %s columns; send the key as a JSON object"
                            .formatted(keyColumns.size()));
        }
        @Nullable Object[] values = read(Members.Span.of("{}".getBytes(UTF_8)), schemaless, attributes, identifying);
        ColumnReader column = decoder.columns().get(keyColumns.get(0));
        if (!column.path().isEmpty()) {
            values[column.position()] = column.fromText(unquoted(text));
        }
        return values;
    }

    private String unquoted(String key) {
        if (!key.startsWith("\"")) {
            return key;
        }
        try {
            Members holder = Members.of(Members.Span.of(("{\"key\":" + key + "}").getBytes(UTF_8)), decoder.json());
            return Objects.requireNonNullElse(holder.text("key"), key);
        } catch (BadRow notJson) {
            return key;
        }
    }

    private Encoding encoding(Members.@Nullable Span schema, AtomicReference<@Nullable KnownSchema> last)
            throws BadRow {
        if (schema == null) {
            return schemaless;
        }
        KnownSchema known = last.get();
        if (known == null || !known.is(schema)) {
            ConnectSchema row = ConnectSchema.parse(schema, decoder.json()).row();
            known = new KnownSchema(
                    Arrays.copyOfRange(schema.data(), schema.start(), schema.end()),
                    new DebeziumEncoding(decoder, declared.timezone(), row));
            last.set(known);
        }
        return known.encoding();
    }

    private @Nullable Object[] read(
            Members.Span row, Encoding encoding, Function<String, @Nullable String> attributes, IntPredicate needed)
            throws BadRow {
        @Nullable Object[] values = decoder.read(row.data(), row.start(), row.end(), attributes, encoding, needed);
        if (Arrays.asList(values).contains(TableChange.Unavailable.VALUE)) {
            computeAroundUnavailable(values);
        } else {
            decoder.compute(values);
        }
        return values;
    }

    /** A column that is computed from an unavailable one keeps its earlier value too. */
    private void computeAroundUnavailable(@Nullable Object[] values) throws BadRow {
        List<Column> columns = declared.columns();
        List<Integer> unavailable = new ArrayList<>();
        for (int i = 0; i < values.length; i++) {
            if (values[i] == TableChange.Unavailable.VALUE) {
                unavailable.add(i);
                values[i] = null;
            }
        }
        decoder.compute(values);
        for (int i = 0; i < values.length; i++) {
            if (columns.get(i).reads() instanceof Column.Computed computed
                    && unavailable.stream().anyMatch(input -> mentions(computed.expr(), columns.get(input)))) {
                unavailable.add(i);
            }
        }
        unavailable.forEach(position -> values[position] = TableChange.Unavailable.VALUE);
    }

    private static boolean mentions(Expr expr, Column column) {
        String outsideLiterals = expr.sql().replaceAll("'[^']*'", "");
        return Pattern.compile("(?<!\\w)" + Pattern.quote(column.name()) + "(?![\\w(])", Pattern.CASE_INSENSITIVE)
                .matcher(outsideLiterals)
                .find();
    }
}
