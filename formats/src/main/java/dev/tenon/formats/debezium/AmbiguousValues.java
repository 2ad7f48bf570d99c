package dev.tenon.formats.debezium;

import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.concurrent.TimeUnit;

/** Refuses the values that have two readings in a connector's event that comes without its schema. Thread-safe. */
final class AmbiguousValues {
    private static final long YEAR_1800 = Instant.parse("1800-01-01T00:00:00Z").toEpochMilli();
    private static final long YEAR_1973 = Instant.parse("1973-01-01T00:00:00Z").toEpochMilli();
    private static final long YEAR_2200 = Instant.parse("2200-01-01T00:00:00Z").toEpochMilli();

    private final ZoneId zone;

    /** Whether decimals are known to be text. One value that cannot be base64 decides it for the whole connector. */
    private volatile boolean hasTextDecimals;

    AmbiguousValues(ZoneId zone, boolean hasTextDecimals) {
        this.zone = zone.normalized();
        this.hasTextDecimals = hasTextDecimals;
    }

    boolean hasTextDecimals() {
        return hasTextDecimals;
    }

    /** Refuses a numeric string that could also be a base64 decimal. */
    void checkDecimal(String text, ColumnReader column) throws BadRow {
        if (hasTextDecimals) {
            return;
        } else if (Decimals.mayBeBase64(text)) {
            throw column.refuse(
                    text,
                    "could be digits or a base64 decimal, and the event has no schema to tell",
                    "set decimal.handling.mode=string in the connector and decimals: string on the source or table, or send the events with their schema");
        }
        hasTextDecimals = true;
    }

    /**
     * Refuses a number in a timestamp column if its zone or unit is in doubt. Debezium chooses the unit by the
     * precision of the database's column.
     */
    void checkTimestamp(long count, ColumnReader column) throws BadRow {
        if (!zone.equals(ZoneOffset.UTC)) {
            throw column.refuse(
                    Long.toString(count),
                    "could be a time in UTC or on the clock of " + zone + ", and the event has no schema to tell",
                    "send the events with their schema, or remove the timezone");
        } else if (!column.column().namesUnit() && !isLikelyMillis(count)) {
            throw column.refuse(
                    Long.toString(count),
                    "is unlikely to be milliseconds, and the event has no schema to tell",
                    "declare the column as timestamp(micros), timestamp(nanos), timestamp(millis) or date, whichever the connector sends");
        }
    }

    /** Whether the number is plausible as epoch milliseconds, unlike days, times of day and microseconds. */
    private static boolean isLikelyMillis(long count) {
        long day = Math.floorDiv(count, TimeUnit.DAYS.toMillis(1));
        return count == 0
                || (count >= YEAR_1800 && count < Timestamps.MIN_DAY)
                || (count >= YEAR_1973 && count < YEAR_2200)
                || day == Timestamps.MIN_DAY
                || day == Timestamps.MAX_DAY;
    }
}
