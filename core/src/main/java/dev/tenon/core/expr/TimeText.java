package dev.tenon.core.expr;

import dev.tenon.core.value.Timestamps;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a time from text that has no pattern: the spellings that a column takes, and those that Spark's CAST does. */
final class TimeText {
    private static final String YEAR = "\\+?(?<year>\\d{4,6})";
    private static final Pattern DATE =
            Pattern.compile(YEAR + "(?:-(?<month>\\d\\d?)(?:-(?<day>\\d\\d?)(?:[ T].*+)?)?)?", Pattern.DOTALL);
    private static final Pattern TIMESTAMP = Pattern.compile(YEAR
            + "(?:-(?<month>\\d\\d?)(?:-(?<day>\\d\\d?)(?:[ T](?<hour>\\d\\d?)(?::(?<minute>\\d\\d?)"
            + "(?::(?<second>\\d\\d?+)(?:\\.(?<fraction>\\d*+))?+(?<zone>\\D.*+)?)?)?)?)?)?");
    private static final Pattern TIME_OF_DAY = Pattern.compile("T?(\\d\\d?:.*+)");
    private static final Pattern LONE_DIGIT = Pattern.compile("(?<=[+-])\\d(?=:)|(?<=:)\\d$");

    private TimeText() {}

    static long timestamp(String text) {
        String trimmed = text.strip().trim();
        Long micros = Timestamps.parse(trimmed, ZoneOffset.UTC);
        if (micros != null) {
            return micros;
        }
        Matcher parts = TIMESTAMP.matcher(trimmed);
        if (!parts.matches()) {
            throw new EvaluationFailure();
        }
        String fraction = parts.group("fraction");
        int nanos = fraction == null ? 0 : Integer.parseInt((fraction + "0".repeat(9)).substring(0, 9));
        String zone = parts.group("zone");
        return CalendarTimes.micros(
                day(parts)
                        .atTime(
                                number(parts, "hour", 0),
                                number(parts, "minute", 0),
                                number(parts, "second", 0),
                                nanos),
                zone == null ? ZoneOffset.UTC : zone(zone.strip()));
    }

    /** Takes a time of day alone too, such as {@code 10:30}, for a caller that ignores the date. */
    static long clockTime(String text) {
        Matcher alone = TIME_OF_DAY.matcher(text.strip());
        return timestamp(alone.matches() ? "1970-01-01 " + alone.group(1) : text);
    }

    /** A date, or the day of a timestamp as it is written, whatever its offset. */
    static long date(String text) {
        String trimmed = text.strip().trim();
        Long day = Timestamps.parseDate(trimmed);
        if (day != null) {
            return day;
        }
        Matcher parts = DATE.matcher(trimmed);
        if (parts.matches()) {
            return CalendarTimes.checkedDay(day(parts).toEpochDay());
        }
        long micros = timestamp(trimmed);
        day = Timestamps.parseDate(trimmed.substring(0, Math.min(trimmed.length(), "yyyy/MM/dd".length())));
        return day != null ? day : Math.floorDiv(micros, Timestamps.MICROS_PER_DAY);
    }

    /** Like Spark, it takes Java's short names, such as PST, and offsets with single digits, such as +1:00. */
    static ZoneId zone(String name) {
        return ZoneId.of(LONE_DIGIT.matcher(name).replaceAll("0$0"), ZoneId.SHORT_IDS);
    }

    private static LocalDate day(Matcher parts) {
        return LocalDate.of(number(parts, "year", 0), number(parts, "month", 1), number(parts, "day", 1));
    }

    private static int number(Matcher parts, String name, int absent) {
        String digits = parts.group(name);
        return digits == null ? absent : Integer.parseInt(digits);
    }
}
