package dev.tenon.formats.debezium;

import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.Infinity;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.LogicalType;
import dev.tenon.engine.decode.LogicalType.Kind;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.ValueEncoding;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads values as Debezium writes them: by the logical types of their schema, where the event has one. */
final class DebeziumEncoding implements ValueEncoding {
    /** NaN and the infinities, as {@code decimal.handling.mode} {@code string} and {@code double} write them. */
    private static final Map<String, Double> NOT_FINITE = Map.of(
            "NAN", Double.NaN,
            "NaN", Double.NaN,
            "POSITIVE_INFINITY", Double.POSITIVE_INFINITY,
            "Infinity", Double.POSITIVE_INFINITY,
            "NEGATIVE_INFINITY", Double.NEGATIVE_INFINITY,
            "-Infinity", Double.NEGATIVE_INFINITY);

    private static final LogicalType ISO_DATE = new LogicalType(Kind.DATE, ChronoUnit.DAYS);

    private final Json json;
    private final Decimals decimals;
    private final ZoneId zone;
    private final boolean hasSchema;
    private final Predicate<String> isPlaceholder;
    private final List<ConnectSchema> schemas;
    private final Map<ColumnReader, ConnectSchema> partSchemas = new ConcurrentHashMap<>();
    private final @Nullable AmbiguousValues ambiguities;

    /** {@code ambiguities} is null where the values are not a connector's, or their schema explains them. */
    DebeziumEncoding(
            RowDecoder rows,
            ZoneId zone,
            ConnectSchema row,
            @Nullable AmbiguousValues ambiguities,
            Predicate<String> isPlaceholder) {
        this.isPlaceholder = isPlaceholder;
        this.json = rows.json();
        this.decimals = new Decimals(rows.limits());
        this.zone = zone;
        this.hasSchema = !row.fields().isEmpty();
        this.schemas =
                rows.columns().stream().map(column -> row.at(column.path())).toList();
        this.ambiguities = ambiguities;
    }

    boolean hasSchema() {
        return hasSchema;
    }

    ConnectSchema schemaOf(ColumnReader column) {
        ColumnReader parent = column.parent();
        if (parent == null) {
            return schemas.get(column.position());
        }
        ConnectSchema whole = schemaOf(parent);
        return partSchemas.computeIfAbsent(column, part -> whole.at(part.path()));
    }

    @Override
    public @Nullable Object read(@Nullable Object value, ColumnReader column) throws IOException, BadRow {
        ConnectSchema schema = schemaOf(column);
        if (value == null || value instanceof Boolean) {
            return column.read(value);
        } else if (JsonValues.isNested(value)) {
            return fromStructure(value, column);
        } else if (value instanceof String text && isPlaceholder.test(text)) {
            return TableChange.Unavailable.VALUE;
        } else if (!JsonValues.isNumber(value)) {
            return schema.meaning().kind() == Kind.DECIMAL && schema.size().isPresent()
                    ? column.fromValue(
                            Type.DECIMAL, decimals.of(value, schema.size().getAsInt(), column))
                    : fromString(JsonValues.text(value), column);
        }
        // Without a scale, Avro's decimal is a whole number like any other.
        Object number = value instanceof BigDecimal whole
                        && whole.scale() == 0
                        && whole.unscaledValue().bitLength() < Long.SIZE
                ? Long.valueOf(whole.longValue())
                : value;
        if (!(number instanceof Long count) || isNumeric(column)) {
            return column.read(value);
        }
        LogicalType meaning = schema.meaning();
        if (meaning.isPointInTime()) {
            return fromPointInTime(count, meaning, column);
        } else if (meaning.kind() == Kind.TIME_OF_DAY) {
            return column.fromString(String.valueOf(meaning.text(count)));
        }
        return isTemporal(column) ? fromUntypedTime(count, column) : column.read(count);
    }

    @Override
    public @Nullable Object insideOf(String text) {
        return isPlaceholder.test(text) ? TableChange.Unavailable.VALUE : null;
    }

    private static boolean isNumeric(ColumnReader column) {
        Type type = column.column().type();
        return type == Type.LONG || type == Type.DECIMAL || type == Type.DOUBLE;
    }

    private static boolean isTemporal(ColumnReader column) {
        return column.column().type() == Type.TIMESTAMP || column.column().type() == Type.DATE;
    }

    private @Nullable Object fromString(String text, ColumnReader column) throws BadRow {
        if (isPlaceholder.test(text)) {
            return TableChange.Unavailable.VALUE;
        }
        ConnectSchema schema = schemaOf(column);
        Kind kind = schema.meaning().kind();
        if (kind == Kind.BITS) {
            return fromBits(text, schema.size().orElse(0), column);
        } else if (isNumeric(column)) {
            return fromNumberText(text, column);
        } else if (isTemporal(column) || schema.meaning().isPointInTime()) {
            return fromTimeText(text, schema.meaning(), column);
        }
        // A database's JSON arrives as a string; any other string stays one.
        boolean holdsJson = kind == Kind.JSON || (kind == Kind.NONE && (text.startsWith("{") || text.startsWith("[")));
        return holdsJson
                ? column.fromText(text)
                : column.fromString(schema.meaning().text(text));
    }

    private @Nullable Object fromNumberText(String text, ColumnReader column) throws BadRow {
        if (schemaOf(column).type().equals("bytes")) {
            throw column.refuse(text, "is bytes in base64, and no number", "declare the column as string");
        }
        Object number;
        try {
            number = column.fromString(text);
        } catch (BadRow refusal) {
            if (NOT_FINITE.containsKey(text) && column.column().type() == Type.DOUBLE) {
                return NOT_FINITE.get(text);
            } else if (NOT_FINITE.containsKey(text)) {
                throw column.refuse(
                        text,
                        "is not a finite number",
                        "declare the column as double, or to read it as NULL add: nulls: ['" + text + "']");
            } else if (!hasSchema && Decimals.mayBeBase64(text) && !text.matches("\\d+")) {
                throw column.refuse(
                        text,
                        "is not a number, and a base64 decimal cannot be read without the scale in its schema",
                        "set decimal.handling.mode=string in the connector, or send the events with their schema");
            }
            throw refusal;
        }
        if (ambiguities != null && number != null && !NOT_FINITE.containsKey(text)) {
            ambiguities.checkDecimal(text, column);
        }
        return number;
    }

    private static @Nullable Object fromBits(String base64, int length, ColumnReader column) throws BadRow {
        byte[] bytes;
        try {
            bytes = Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw column.refuse(base64, "is not the bits in base64 that the schema names", "correct the value");
        }
        return isNumeric(column)
                ? column.fromValue(Type.DECIMAL, new BigDecimal(LogicalType.bits(bytes)))
                : column.fromString(LogicalType.bitText(bytes, length));
    }

    private @Nullable Object fromStructure(Object nested, ColumnReader column) throws IOException, BadRow {
        String text = json.print(nested);
        if (isPlaceholder.test(text)) {
            return TableChange.Unavailable.VALUE;
        }
        ConnectSchema schema = schemaOf(column);
        Type type = column.column().type();
        // A map column names no fields, and pairs have no names, so what they mean is worked out beforehand.
        boolean hasOtherShape =
                (type.kind() == Type.Kind.MAP && !schema.fields().isEmpty())
                        || (schema.type().equals("map") && nested instanceof List);
        if (type.isNested() && !hasOtherShape) {
            return column.readNested(nested, this);
        }
        if (isNumeric(column) || schema.meaning().kind() == Kind.VARIABLE_DECIMAL) {
            BigDecimal number = decimals.ofStruct(nested, column);
            if (number != null) {
                return column.fromValue(Type.DECIMAL, number);
            }
        }
        boolean isDescribed = schema.items() != null || !schema.fields().isEmpty();
        return column.fromValue(
                Type.JSON,
                isDescribed ? json.print(new NestedLogicalTypes(json, decimals, column).plain(nested, schema)) : text);
    }

    private @Nullable Object fromTimeText(String text, LogicalType meaning, ColumnReader column) throws BadRow {
        Infinity infinity = Infinity.of(text);
        if (infinity != null) {
            return fromInfinity(infinity, column);
        }
        Long local = meaning.kind() == Kind.LOCAL_TIMESTAMP ? Timestamps.parse(text, ZoneOffset.UTC) : null;
        if (local != null) {
            return fromLocal(local, column);
        }
        boolean isIsoDate =
                text.length() == "2024-03-04Z".length() && column.column().format() == null;
        return column.fromString((isIsoDate ? ISO_DATE : meaning).text(text));
    }

    private @Nullable Object fromUntypedTime(long count, ColumnReader column) throws IOException, BadRow {
        if (schemaOf(column).meaning().kind() == Kind.AMOUNT) {
            throw column.refuse(Long.toString(count), "is a year or a duration", "declare the column as long");
        }
        boolean isDate = column.column().type() == Type.DATE;
        Infinity infinity =
                Infinity.of(count, isDate ? ChronoUnit.DAYS : column.column().epochUnit());
        if (infinity != null) {
            return fromInfinity(infinity, column);
        }
        if (ambiguities != null
                && !isDate
                && column.column().format() == null
                && !column.isListedNull(Long.toString(count))) {
            ambiguities.checkTimestamp(count, column);
        }
        return column.read(count);
    }

    private @Nullable Object fromPointInTime(long count, LogicalType meaning, ColumnReader column) throws BadRow {
        Infinity infinity = Infinity.of(count, meaning.unit());
        if (infinity != null) {
            return fromInfinity(infinity, column);
        }
        Long micros = meaning.micros(count);
        if (micros == null) {
            String text = Objects.requireNonNullElse(meaning.text(count), Long.toString(count));
            if (isTemporal(column)) {
                throw column.refuse(text, "is outside the years 0001 to 9999", "declare the column as string");
            }
            return column.fromString(text);
        } else if (meaning.kind() == Kind.DATE) {
            return column.fromValue(Type.DATE, count);
        }
        return meaning.kind() == Kind.INSTANT ? column.fromValue(Type.TIMESTAMP, micros) : fromLocal(micros, column);
    }

    /** Converts a local time by the feed's zone. It is clamped, since the end of 9999 means "never" in any zone. */
    private @Nullable Object fromLocal(long micros, ColumnReader column) throws BadRow {
        if (column.column().type() != Type.TIMESTAMP) {
            return column.fromValue(Type.TIMESTAMP, micros);
        }
        LocalDateTime local =
                LocalDateTime.ofEpochSecond(Math.floorDiv(micros, Timestamps.MICROS_PER_SECOND), 0, ZoneOffset.UTC);
        long zoned = local.atZone(zone).toEpochSecond() * Timestamps.MICROS_PER_SECOND
                + Math.floorMod(micros, Timestamps.MICROS_PER_SECOND);
        return Math.max(Timestamps.MIN_MICROS, Math.min(Timestamps.MAX_MICROS, zoned));
    }

    private static @Nullable Object fromInfinity(Infinity infinity, ColumnReader column) throws BadRow {
        if (!isTemporal(column)) {
            return column.fromString(infinity.word());
        } else if (column.isListedNull(infinity.word())) {
            return null;
        }
        return column.column().type() == Type.DATE ? infinity.day() : infinity.micros();
    }
}
