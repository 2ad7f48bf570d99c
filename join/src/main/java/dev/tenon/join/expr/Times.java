package dev.tenon.join.expr;

import dev.tenon.join.value.Timestamps;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;

/** Microseconds to and from the calendar. A time outside the years 0001 to 9999 is a failure. */
final class Times {
    private Times() {}

    static long checked(long micros) {
        if (!Timestamps.inRange(micros)) {
            throw new Failed();
        }
        return micros;
    }

    static long checkedDay(long day) {
        if (!Timestamps.dateInRange(day)) {
            throw new Failed();
        }
        return day;
    }

    static LocalDateTime calendar(long micros) {
        return LocalDateTime.ofEpochSecond(
                Math.floorDiv(checked(micros), 1_000_000), Math.floorMod(micros, 1_000_000) * 1000, ZoneOffset.UTC);
    }

    static long micros(LocalDateTime time) {
        return checked(Math.multiplyExact(time.toEpochSecond(ZoneOffset.UTC), 1_000_000)
                + time.get(ChronoField.MICRO_OF_SECOND));
    }

    static long plusMonths(long micros, long months) {
        return micros(calendar(micros).plusMonths(months));
    }

    /** As Spark casts it: {@code 2024-03-01 10:00:00.5}. */
    static String text(long micros) {
        String printed = Timestamps.print(micros).replace('T', ' ').replace("Z", "");
        return printed.indexOf('.') < 0 ? printed : Text.trim(printed, "0", false, true);
    }

    static long parse(String text) {
        Long micros = Timestamps.parse(text.strip(), ZoneOffset.UTC);
        if (micros == null) {
            throw new Failed();
        }
        return micros;
    }

    /** A date, or the day of a timestamp as it is written. */
    static long parseDate(String text) {
        String stripped = text.strip();
        Long day = Timestamps.parseDate(stripped);
        if (day != null) {
            return day;
        }
        long micros = parse(stripped);
        day = Timestamps.parseDate(stripped.substring(0, Math.min(stripped.length(), "yyyy-MM-dd".length())));
        return day != null ? day : Math.floorDiv(micros, Timestamps.MICROS_PER_DAY);
    }

    /** Strict, so that 31 February fails and does not become the 28th. */
    static DateTimeFormatter pattern(String pattern) {
        return new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(pattern)
                .parseDefaulting(ChronoField.ERA, 1)
                .toFormatter(Locale.US)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    static long parse(String text, DateTimeFormatter pattern) {
        TemporalAccessor fields = pattern.parse(text);
        LocalTime time = fields.query(TemporalQueries.localTime());
        if (time == null && fields.isSupported(ChronoField.HOUR_OF_AMPM)) {
            // "hh" without "a": Spark takes the morning.
            time = LocalTime.of(
                    fields.get(ChronoField.HOUR_OF_AMPM),
                    orElse(fields, ChronoField.MINUTE_OF_HOUR, 0),
                    orElse(fields, ChronoField.SECOND_OF_MINUTE, 0),
                    orElse(fields, ChronoField.NANO_OF_SECOND, 0));
        }
        LocalDate date = fields.query(TemporalQueries.localDate());
        if (date == null) {
            date = LocalDate.of(
                    orElse(fields, ChronoField.YEAR, 1970),
                    orElse(fields, ChronoField.MONTH_OF_YEAR, 1),
                    orElse(fields, ChronoField.DAY_OF_MONTH, 1));
        }
        ZoneId zone = Objects.requireNonNullElse(fields.query(TemporalQueries.zone()), ZoneOffset.UTC);
        LocalDateTime local = date.atTime(Objects.requireNonNullElse(time, LocalTime.MIDNIGHT));
        return micros(local.atZone(zone).withZoneSameInstant(ZoneOffset.UTC).toLocalDateTime());
    }

    private static int orElse(TemporalAccessor fields, ChronoField field, int absent) {
        return fields.isSupported(field) ? fields.get(field) : absent;
    }
}
