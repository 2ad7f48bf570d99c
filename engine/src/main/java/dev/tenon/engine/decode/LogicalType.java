package dev.tenon.engine.decode;

import dev.tenon.core.value.Timestamps;
import java.io.IOException;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a value means by the name in its Debezium, Kafka Connect or Avro schema, and the unit that a time counts. */
public record LogicalType(Kind kind, ChronoUnit unit) {
    /** The type of a value that needs no interpretation. */
    public static final LogicalType NONE = new LogicalType(Kind.NONE, ChronoUnit.FOREVER);

    /** The kinds of meaning. */
    public enum Kind {
        DATE,
        /** A time on a wall clock, counted as if that showed UTC. */
        LOCAL_TIMESTAMP,
        INSTANT,
        /** Since midnight; MySQL's can be negative, or longer than a day. */
        TIME_OF_DAY,
        /** A year or a duration: a number that is no point in time. */
        AMOUNT,
        DECIMAL,
        VARIABLE_DECIMAL,
        BITS,
        JSON,
        UUID,
        /** Text that is not JSON, whatever it starts with. */
        TEXT,
        NONE
    }

    private static final String TIME = "io.debezium.time.";
    private static final String DATA = "io.debezium.data.";
    private static final String CONNECT = "org.apache.kafka.connect.data.";
    private static final Map<String, LogicalType> BY_NAME = new HashMap<>();

    /** A column of bits with no declared length has 2^31 - 1 in its schema. */
    private static final int MAX_PADDED_BITS = 1 << 16;

    /** The first and the last day, on which SQL Server's tables mark "always" and "never". */
    private static final List<Long> BOUNDARY_DAYS = List.of(Timestamps.MIN_DAY, Timestamps.MAX_DAY);

    static {
        name(Kind.DATE, ChronoUnit.DAYS, TIME + "Date", TIME + "IsoDate", CONNECT + "Date", "date");
        name(Kind.LOCAL_TIMESTAMP, ChronoUnit.MILLIS, TIME + "Timestamp", TIME + "IsoTimestamp");
        name(Kind.LOCAL_TIMESTAMP, ChronoUnit.MILLIS, CONNECT + "Timestamp", "local-timestamp-millis");
        name(Kind.LOCAL_TIMESTAMP, ChronoUnit.MICROS, TIME + "MicroTimestamp", "local-timestamp-micros");
        name(Kind.LOCAL_TIMESTAMP, ChronoUnit.NANOS, TIME + "NanoTimestamp", "local-timestamp-nanos");
        name(Kind.INSTANT, ChronoUnit.MILLIS, TIME + "ZonedTimestamp", "timestamp-millis");
        name(Kind.INSTANT, ChronoUnit.MICROS, "timestamp-micros");
        name(Kind.INSTANT, ChronoUnit.NANOS, "timestamp-nanos");
        name(Kind.TIME_OF_DAY, ChronoUnit.MILLIS, TIME + "Time", TIME + "IsoTime", CONNECT + "Time", "time-millis");
        name(Kind.TIME_OF_DAY, ChronoUnit.MICROS, TIME + "MicroTime", "time-micros");
        name(Kind.TIME_OF_DAY, ChronoUnit.NANOS, TIME + "NanoTime");
        name(Kind.AMOUNT, ChronoUnit.FOREVER, TIME + "Year", TIME + "MicroDuration", TIME + "NanoDuration");
        name(Kind.DECIMAL, ChronoUnit.FOREVER, CONNECT + "Decimal", "decimal");
        name(Kind.VARIABLE_DECIMAL, ChronoUnit.FOREVER, DATA + "VariableScaleDecimal");
        name(Kind.BITS, ChronoUnit.FOREVER, DATA + "Bits");
        name(Kind.JSON, ChronoUnit.FOREVER, DATA + "Json");
        name(Kind.UUID, ChronoUnit.FOREVER, DATA + "Uuid", "uuid");
        name(Kind.TEXT, ChronoUnit.FOREVER, TIME + "ZonedTime", TIME + "Interval");
        name(
                Kind.TEXT,
                ChronoUnit.FOREVER,
                DATA + "Enum",
                DATA + "EnumSet",
                DATA + "Xml",
                DATA + "Ltree",
                DATA + "Tsvector");
    }

    private static void name(Kind kind, ChronoUnit unit, String... names) {
        for (String name : names) {
            BY_NAME.put(name, new LogicalType(kind, unit));
        }
    }

    /** Looks up a logical type. Geometry and vectors are {@link #NONE}, being structs and arrays of plain values. */
    public static LogicalType named(String name) {
        return BY_NAME.getOrDefault(name, NONE);
    }

    public boolean isPointInTime() {
        return kind == Kind.DATE || kind == Kind.LOCAL_TIMESTAMP || kind == Kind.INSTANT;
    }

    /** The microseconds since the epoch that a point in time's count stands for; null outside Tenon's range. */
    public @Nullable Long micros(long count) {
        if (unit != ChronoUnit.NANOS) {
            long micros = TimeUnit.of(unit).toMicros(count);
            return Timestamps.inRange(micros) ? micros : null;
        }
        Instant instant = instant(count);
        return instant.getEpochSecond() * Timestamps.MICROS_PER_SECOND + instant.getNano() / 1000;
    }

    private Instant instant(long count) {
        if (kind == Kind.LOCAL_TIMESTAMP && unit == ChronoUnit.NANOS && count % 100 != 0) {
            // SQL Server counts in steps of 100 ns, and Debezium's nanoseconds overflow outside the years 1677 to 2262.
            for (long day : BOUNDARY_DAYS) {
                long ofDay = count - day * Timestamps.MICROS_PER_DAY * 1000;
                if (ofDay >= 0 && ofDay < Timestamps.MICROS_PER_DAY * 1000 && ofDay % 100 == 0) {
                    return Instant.EPOCH.plus(day, ChronoUnit.DAYS).plusNanos(ofDay);
                }
            }
        }
        return Instant.EPOCH.plus(count, unit);
    }

    /** A date's, timestamp's or time's number as a database prints it; null for any other, or one that is no time. */
    public @Nullable String text(long count) {
        Infinity infinity = isPointInTime() ? Infinity.of(count, unit) : null;
        if (infinity != null) {
            return infinity.word();
        }
        try {
            return switch (kind) {
                case DATE -> LocalDate.ofEpochDay(count).toString();
                case LOCAL_TIMESTAMP -> instant(count).toString().replace("Z", "");
                case INSTANT -> instant(count).toString();
                case TIME_OF_DAY -> clock(Duration.of(count, unit));
                case AMOUNT, DECIMAL, VARIABLE_DECIMAL, BITS, JSON, UUID, TEXT, NONE -> null;
            };
        } catch (DateTimeException beyondJava) {
            return null;
        }
    }

    /** Returns text as a database prints it, without the Z that Debezium adds even to times with no zone. */
    public String text(String written) {
        Infinity infinity = isPointInTime() ? Infinity.of(written) : null;
        if (infinity != null) {
            return infinity.word();
        }
        boolean hasNoZone = kind == Kind.DATE || kind == Kind.LOCAL_TIMESTAMP || kind == Kind.TIME_OF_DAY;
        return hasNoZone && written.endsWith("Z") ? written.substring(0, written.length() - 1) : written;
    }

    private static String clock(Duration time) {
        Duration size = time.abs();
        String text = String.format(
                Locale.ROOT,
                "%02d:%02d:%02d.%09d",
                size.toHours(),
                size.toMinutesPart(),
                size.toSecondsPart(),
                size.toNanosPart());
        return (time.isNegative() ? "-" : "") + text.replaceFirst("\\.?0*$", "");
    }

    /** The number that bits spell. Debezium writes their lowest byte first, and leaves out high bytes that are zero. */
    public static BigInteger bits(byte[] littleEndian) {
        byte[] bytes = new byte[littleEndian.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = littleEndian[bytes.length - 1 - i];
        }
        return new BigInteger(1, bytes);
    }

    /** Bits as digits, as many as their column has. */
    public static String bitText(byte[] littleEndian, int length) {
        BigInteger number = bits(littleEndian);
        StringBuilder digits = new StringBuilder();
        for (int bit = Math.max(Math.max(1, number.bitLength()), length > MAX_PADDED_BITS ? 0 : length);
                bit > 0;
                bit--) {
            digits.append(number.testBit(bit - 1) ? '1' : '0');
        }
        return digits.toString();
    }

    /** What a whole number stands for, as a value of a {@link TypedRecord}. */
    public Object value(long count) {
        if (isPointInTime() && Infinity.of(count, unit) == null && micros(count) != null) {
            Instant time = instant(count);
            return kind == Kind.DATE
                    ? LocalDate.ofEpochDay(count)
                    : kind == Kind.INSTANT ? time : LocalDateTime.ofInstant(time, ZoneOffset.UTC);
        }
        return Objects.<Object>requireNonNullElse(text(count), count);
    }

    /** Converts a string for a {@link TypedRecord}. A database's JSON is parsed, so it nests in the outer value. */
    public @Nullable Object value(String written, Json json) {
        try {
            return kind == Kind.JSON ? json.parse(written) : text(written);
        } catch (IOException notJson) {
            return written;
        }
    }
}
