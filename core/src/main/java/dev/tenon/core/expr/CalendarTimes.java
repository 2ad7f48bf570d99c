package dev.tenon.core.expr;

import dev.tenon.core.value.Timestamps;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;

/** Microseconds to and from the calendar. A time outside the years 0001 to 9999 is a failure. */
final class CalendarTimes {
    private CalendarTimes() {}

    static long checked(long micros) {
        if (!Timestamps.inRange(micros)) {
            throw new EvaluationFailure();
        }
        return micros;
    }

    static long checkedDay(long day) {
        if (!Timestamps.dateInRange(day)) {
            throw new EvaluationFailure();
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

    /** The instant at which a zone's clocks show this time. */
    static long micros(LocalDateTime time, ZoneId zone) {
        return micros(time.atZone(zone).withZoneSameInstant(ZoneOffset.UTC).toLocalDateTime());
    }

    static long plusMonths(long micros, long months) {
        return micros(calendar(micros).plusMonths(months));
    }

    /** Prints a time as Spark casts it, such as {@code 2024-03-01 10:00:00.5}. */
    static String text(long micros) {
        String printed = Timestamps.print(micros).replace('T', ' ').replace("Z", "");
        return printed.indexOf('.') < 0 ? printed : Text.trim(printed, "0", false, true);
    }
}
