package dev.tenon.cdc;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.Encoding;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.Limits;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.join.table.TableChange;
import dev.tenon.join.value.Timestamps;
import dev.tenon.join.value.Type;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads values as Debezium writes them: by the logical types of their schema, where the event has one. */
final class DebeziumEncoding implements Encoding {
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{2,}={0,2}");
    private static final Pattern VARIABLE_SCALE =
            Pattern.compile("\\{(?=.*\"scale\":(-?\\d{1,9})[,}])(?=.*\"value\":\"([^\"]*)\")[^,]*,[^,]*}");
    private static final long NANOS_PER_DAY = Timestamps.MICROS_PER_DAY * 1000;

    private final Json json;
    private final Limits limits;
    private final ZoneId zone;
    private final List<ConnectSchema> schemas;

    DebeziumEncoding(RowDecoder rows, ZoneId zone, ConnectSchema row) {
        this.json = rows.json();
        this.limits = rows.limits();
        this.zone = zone;
        this.schemas =
                rows.columns().stream().map(column -> row.at(column.path())).toList();
    }

    @Override
    public @Nullable Object read(JsonParser parser, ColumnReader column) throws IOException, BadRow {
        JsonToken token = parser.currentToken();
        ConnectSchema schema = schemas.get(column.position());
        if (token == JsonToken.VALUE_STRING) {
            return fromString(parser.getText(), column, schema);
        }
        if (token.isStructStart()) {
            return fromStructure(json.compact(parser), column, schema);
        }
        if (token != JsonToken.VALUE_NUMBER_INT
                || schema.name().isEmpty()
                || isNumeric(column)
                || parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
            return column.fromJson(parser);
        }
        long count = parser.getLongValue();
        return switch (schema.name()) {
            case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" -> date(count, column);
            case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
                timestamp(count, TimeUnit.MILLISECONDS, column);
            case "io.debezium.time.MicroTimestamp" -> timestamp(count, TimeUnit.MICROSECONDS, column);
            case "io.debezium.time.NanoTimestamp" ->
                timestamp(Math.floorDiv(count, 1000), TimeUnit.MICROSECONDS, column);
            case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time" ->
                timeOfDay(TimeUnit.MILLISECONDS.toNanos(count), column);
            case "io.debezium.time.MicroTime" -> timeOfDay(TimeUnit.MICROSECONDS.toNanos(count), column);
            case "io.debezium.time.NanoTime" -> timeOfDay(count, column);
            default -> column.fromJson(parser);
        };
    }

    @Override
    public @Nullable Object insideOf(String text) {
        return Placeholders.match(text) ? TableChange.Unavailable.VALUE : null;
    }

    private static boolean isNumeric(ColumnReader column) {
        Type type = column.column().type();
        return type == Type.LONG || type == Type.DECIMAL || type == Type.DOUBLE;
    }

    private @Nullable Object fromString(String text, ColumnReader column, ConnectSchema schema) throws BadRow {
        if (Placeholders.match(text)) {
            return TableChange.Unavailable.VALUE;
        }
        if (schema.name().equals("org.apache.kafka.connect.data.Decimal")
                && schema.scale().isPresent()) {
            return decimal(text, schema.scale().getAsInt(), column);
        }
        try {
            // A database's JSON arrives as a string; any other string stays one.
            boolean holdsJson =
                    schema.name().equals("io.debezium.data.Json") || text.startsWith("{") || text.startsWith("[");
            return holdsJson ? column.fromText(text) : column.fromString(text);
        } catch (BadRow refusal) {
            if (isNumeric(column)
                    && text.length() % 4 == 0
                    && BASE64.matcher(text).matches()
                    && !text.matches("\\d+")) {
                throw column.refuse(
                        text,
                        "is not a number, and a base64 decimal cannot be read without the scale in its schema",
                        "set decimal.handling.mode=string in the connector, or send the events with their schema");
            }
            throw refusal;
        }
    }

    private @Nullable Object fromStructure(String text, ColumnReader column, ConnectSchema schema) throws BadRow {
        if (Placeholders.match(text)) {
            return TableChange.Unavailable.VALUE;
        }
        if (isNumeric(column) || schema.name().equals("io.debezium.data.VariableScaleDecimal")) {
            Matcher parts = VARIABLE_SCALE.matcher(text);
            if (parts.matches()) {
                return decimal(parts.group(2), Integer.parseInt(parts.group(1)), column);
            }
        }
        return column.fromValue(Type.JSON, text);
    }

    private @Nullable Object decimal(String base64, int scale, ColumnReader column) throws BadRow {
        if (base64.length() > limits.digits()) {
            throw column.refuse(
                    base64,
                    "has more than " + limits.digits() + " digits",
                    "raise " + Limits.DIGITS + " if that is meant");
        }
        BigInteger unscaled;
        try {
            unscaled = new BigInteger(Base64.getDecoder().decode(base64));
        } catch (IllegalArgumentException e) {
            throw column.refuse(
                    base64,
                    "is not the base64 decimal that the schema names",
                    "set decimal.handling.mode=string in the connector");
        }
        return column.fromValue(Type.DECIMAL, new BigDecimal(unscaled, scale));
    }

    private static @Nullable Object date(long days, ColumnReader column) throws BadRow {
        if (!Timestamps.dateInRange(days)) {
            throw outOfRange(days, column);
        }
        return column.fromValue(Type.DATE, days);
    }

    /** These types have no zone: Debezium counts the wall-clock time as if it were UTC. */
    private @Nullable Object timestamp(long count, TimeUnit unit, ColumnReader column) throws BadRow {
        long micros = unit.toMicros(count);
        if (Timestamps.inRange(micros) && column.column().type() == Type.TIMESTAMP) {
            LocalDateTime local =
                    LocalDateTime.ofEpochSecond(Math.floorDiv(micros, Timestamps.MICROS_PER_SECOND), 0, ZoneOffset.UTC);
            micros = local.atZone(zone).toEpochSecond() * Timestamps.MICROS_PER_SECOND
                    + Math.floorMod(micros, Timestamps.MICROS_PER_SECOND);
        }
        if (!Timestamps.inRange(micros)) {
            throw outOfRange(count, column);
        }
        return column.fromValue(Type.TIMESTAMP, micros);
    }

    private static BadRow outOfRange(long count, ColumnReader column) {
        return column.refuse(
                Long.toString(count),
                "is outside the years 0001 to 9999",
                "declare the column as long if it holds infinity");
    }

    private static @Nullable Object timeOfDay(long nanos, ColumnReader column) throws BadRow {
        if (nanos < 0 || nanos >= NANOS_PER_DAY) {
            throw column.refuse(
                    Duration.ofNanos(nanos).toString(), "is not a time of day", "declare the column as long");
        }
        return column.fromString(DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(nanos)));
    }
}
