package dev.tenon.cdc;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.tenon.engine.decode.Infinity;
import io.debezium.connector.postgresql.PostgresValueConverter;
import io.debezium.data.Json;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import io.debezium.time.MicroTimestamp;
import io.debezium.time.ZonedTimestamp;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.Calendar;
import java.util.Deque;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;
import org.postgresql.util.PGobject;

/**
 * Converts the values that Debezium would leave out, turn into NULL, or give differently by snapshot and by log. An array
 * becomes JSON, whatever its dimensions and elements, and a type that Debezium does not know becomes PostgreSQL's text.
 */
public final class PostgresValues implements CustomConverter<SchemaBuilder, RelationalColumn> {
    private static final Set<Integer> WHOLE_ARRAYS =
            Set.of(Oid.INT2_ARRAY, Oid.INT4_ARRAY, Oid.INT8_ARRAY, Oid.OID_ARRAY);
    /** Debezium has an encoding of its own for their elements. */
    private static final Set<Integer> KNOWN_ARRAYS = Set.of(Oid.BYTEA_ARRAY);

    /** A numeric's scale above this is a negative one, which the driver and Debezium read without its sign. */
    private static final int GREATEST_SCALE = 1000;

    private static final Set<Integer> KNOWN_TYPES =
            Set.of(Oid.JSON, Oid.JSONB, Oid.UUID, Oid.INTERVAL, Oid.POINT, Oid.BIT);
    private static final Pattern KNOWN_EXTENSIONS =
            Pattern.compile("(.*\\.)?\"?(_?(hstore|geometry|geography)|vector|halfvec|sparsevec)\"?");
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Set<Object> POSITIVE_INFINITY = Set.of(
            PostgresValueConverter.POSITIVE_INFINITY_TIMESTAMP,
            PostgresValueConverter.POSITIVE_INFINITY_INSTANT,
            PostgresValueConverter.POSITIVE_INFINITY_OFFSET_DATE_TIME);
    private static final Set<Object> NEGATIVE_INFINITY = Set.of(
            PostgresValueConverter.NEGATIVE_INFINITY_TIMESTAMP,
            PostgresValueConverter.NEGATIVE_INFINITY_INSTANT,
            PostgresValueConverter.NEGATIVE_INFINITY_OFFSET_DATE_TIME);

    @Override
    public void configure(Properties settings) {}

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
        int type = column.nativeType();
        if (type == Oid.TIMESTAMPTZ) {
            registration.register(
                    ZonedTimestamp.builder().optional(),
                    value -> timestamp(value, Instant::toString, Infinity.POSITIVE.word(), Infinity.NEGATIVE.word()));
        } else if (type == Oid.TIMESTAMP) {
            registration.register(
                    MicroTimestamp.builder().optional(),
                    value -> timestamp(value, PostgresValues::micros, Long.MAX_VALUE, Long.MIN_VALUE));
        } else if (type == Oid.MONEY) {
            registration.register(SchemaBuilder.string().optional(), PostgresValues::money);
        } else if (KNOWN_EXTENSIONS.matcher(column.typeName()).matches()) {
            return;
        } else if (column.jdbcType() == Types.ARRAY && !KNOWN_ARRAYS.contains(type)) {
            registration.register(Json.builder().optional(), value -> array(text(value), type));
        } else if (type == Oid.NUMERIC && column.scale().orElse(0) > GREATEST_SCALE) {
            registration.register(SchemaBuilder.string().optional(), PostgresValues::text);
        } else if ((column.jdbcType() == Types.OTHER || column.jdbcType() == Types.STRUCT)
                && !KNOWN_TYPES.contains(type)) {
            registration.register(SchemaBuilder.string().optional(), PostgresValues::text);
        }
    }

    /** Gives money at least two decimal places. A snapshot has it as a double, and the log as a decimal. */
    private static @Nullable String money(@Nullable Object value) {
        BigDecimal amount = value instanceof Number ? new BigDecimal(value.toString()).stripTrailingZeros() : null;
        return amount == null
                ? null
                : amount.setScale(Math.max(2, amount.scale())).toPlainString();
    }

    private static @Nullable String text(@Nullable Object value) {
        return value instanceof PGobject object ? object.getValue() : value == null ? null : value.toString();
    }

    /** Reads PostgreSQL's text of an array, such as <code>[0:1]={{1,NULL},{"a b",2}}</code>. */
    static @Nullable String array(@Nullable String text, int type) {
        // Debezium also asks for a column's default, which is SQL.
        if (text == null || !text.endsWith("}")) {
            return null;
        }
        char delimiter = type == Oid.BOX_ARRAY ? ';' : ',';
        Deque<ArrayNode> open = new ArrayDeque<>(List.of(NODES.arrayNode()));
        int at = text.indexOf('{');
        while (at < text.length()) {
            char next = text.charAt(at);
            if (next == '{') {
                open.push(open.getFirst().addArray());
                at++;
            } else if (next == '}') {
                open.pop();
                at++;
            } else if (next == delimiter) {
                at++;
            } else {
                boolean isQuoted = next == '"';
                StringBuilder element = new StringBuilder();
                at += isQuoted ? 1 : 0;
                while (isQuoted ? text.charAt(at) != '"' : text.charAt(at) != delimiter && text.charAt(at) != '}') {
                    at += text.charAt(at) == '\\' ? 1 : 0;
                    element.append(text.charAt(at++));
                }
                at += isQuoted ? 1 : 0;
                boolean isNull = !isQuoted && element.toString().equals("NULL");
                open.getFirst().add(isNull ? NODES.nullNode() : element(element.toString(), type));
            }
        }
        return open.getFirst().get(0).toString();
    }

    private static JsonNode element(String text, int type) {
        if (WHOLE_ARRAYS.contains(type)) {
            return NODES.numberNode(Long.parseLong(text));
        }
        return switch (type) {
            case Oid.BOOL_ARRAY -> NODES.booleanNode(text.equals("t"));
            case Oid.FLOAT4_ARRAY -> NODES.numberNode(Float.parseFloat(text));
            case Oid.FLOAT8_ARRAY -> NODES.numberNode(Double.parseDouble(text));
            // The session's zone is UTC.
            case Oid.TIMESTAMP_ARRAY, Oid.TIMESTAMPTZ_ARRAY ->
                NODES.textNode(text.replaceFirst(" ", "T").replaceFirst("\\+00$", "Z"));
            case Oid.JSON_ARRAY, Oid.JSONB_ARRAY -> NODES.rawValueNode(new RawValue(text));
            default -> NODES.textNode(text);
        };
    }

    /**
     * Converts a timestamp in PostgreSQL's calendar, which is Gregorian in all years. The driver reads a snapshot's in
     * the Julian one before 1582, and Debezium would shift it by the days between the two.
     */
    private static <T> @Nullable T timestamp(
            @Nullable Object value, Function<Instant, T> finite, T positive, T negative) {
        // Debezium also asks for a column's default, which it has converted already, and which no row is given.
        if (!(value instanceof Timestamp || value instanceof Instant || value instanceof OffsetDateTime)) {
            return null;
        } else if (POSITIVE_INFINITY.contains(value)) {
            return positive;
        } else if (NEGATIVE_INFINITY.contains(value)) {
            return negative;
        } else if (value instanceof Timestamp ofSnapshot) {
            return finite.apply(gregorian(ofSnapshot));
        }
        return finite.apply(value instanceof OffsetDateTime zoned ? zoned.toInstant() : (Instant) value);
    }

    private static Instant gregorian(Timestamp timestamp) {
        Calendar driver = new GregorianCalendar(TimeZone.getTimeZone(ZoneOffset.UTC));
        driver.setTime(timestamp);
        int year = driver.get(Calendar.YEAR);
        return LocalDateTime.of(
                        driver.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - year : year,
                        driver.get(Calendar.MONTH) + 1,
                        driver.get(Calendar.DAY_OF_MONTH),
                        driver.get(Calendar.HOUR_OF_DAY),
                        driver.get(Calendar.MINUTE),
                        driver.get(Calendar.SECOND),
                        timestamp.getNanos())
                .toInstant(ZoneOffset.UTC);
    }

    private static long micros(Instant instant) {
        return Math.multiplyExact(instant.getEpochSecond(), 1_000_000) + instant.getNano() / 1000;
    }
}
