package dev.tenon.core.expr;

import static java.time.temporal.ChronoField.AMPM_OF_DAY;
import static java.time.temporal.ChronoField.DAY_OF_MONTH;
import static java.time.temporal.ChronoField.DAY_OF_YEAR;
import static java.time.temporal.ChronoField.ERA;
import static java.time.temporal.ChronoField.HOUR_OF_AMPM;
import static java.time.temporal.ChronoField.HOUR_OF_DAY;
import static java.time.temporal.ChronoField.MINUTE_OF_HOUR;
import static java.time.temporal.ChronoField.MONTH_OF_YEAR;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.time.temporal.ChronoField.SECOND_OF_MINUTE;
import static java.time.temporal.ChronoField.YEAR;

import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A pattern such as {@code dd/MM/yyyy HH:mm}, with the meaning that Spark gives it. */
final class TimePattern {
    private static final ZoneId UTC = ZoneId.of("UTC");
    private static final Pattern QUOTED_OR_FIELD = Pattern.compile("'[^']*+'|([a-zA-Z])\\1*+");
    private static final String EXAMPLE = "for example 'yyyy-MM-dd HH:mm:ss.SSS'";

    private final DateTimeFormatter formatter;

    private TimePattern(String pattern, boolean parses) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        try {
            int appended = 0;
            for (Matcher field = QUOTED_OR_FIELD.matcher(pattern); field.find(); ) {
                check(pattern, field.group(), parses);
                // Straight after another field, as in ssSSS, only a fixed width tells the digits apart.
                boolean adjacent = field.start() > 0 && Character.isLetter(pattern.charAt(field.start() - 1));
                if (parses && field.group().startsWith("S") && !adjacent) {
                    builder.appendPattern(pattern.substring(appended, field.start()))
                            .appendFraction(NANO_OF_SECOND, 1, field.group().length(), false);
                    appended = field.end();
                }
            }
            // Strict, so that 31 February fails and does not become the 28th.
            formatter = builder.appendPattern(pattern.substring(appended))
                    .parseDefaulting(ERA, 1)
                    .toFormatter(Locale.US)
                    .withResolverStyle(ResolverStyle.STRICT);
        } catch (IllegalArgumentException e) {
            throw new ArgumentError(
                    CallSyntax.quoted(pattern) + " is not a pattern for times: " + e.getMessage(), EXAMPLE);
        }
    }

    static TimePattern forPrinting(String pattern) {
        return new TimePattern(pattern, false);
    }

    static TimePattern forParsing(String pattern) {
        return new TimePattern(pattern, true);
    }

    /** Refuses the fields of Java's patterns that seldom mean what their writer thinks. Spark refuses them too. */
    private static void check(String pattern, String field, boolean parses) {
        char letter = field.charAt(0);
        String place = "in the pattern " + CallSyntax.quoted(pattern) + ", " + field;
        if (letter == 'Y') {
            throw new ArgumentError(
                    place + " is the year of the week, which is not the calendar's around New Year",
                    "write yyyy for the year, and dd for the day of the month");
        }
        if ("wWec".indexOf(letter) >= 0 || field.equals("u")) {
            throw new ArgumentError(
                    place + " counts weeks or their days, which countries do in different ways",
                    "use WEEKOFYEAR or DAYOFWEEK, or EEE for the day's name; put plain letters in quotes");
        }
        if ("ABnNp".indexOf(letter) >= 0 || (parses && "FqQ".indexOf(letter) >= 0)) {
            throw new ArgumentError(place + " is not a field that can be " + (parses ? "read" : "printed"), EXAMPLE);
        }
        int longest = letter == 'y' ? 6 : 4;
        if ("GMLEQqy".indexOf(letter) >= 0 && field.length() > longest) {
            throw new ArgumentError(place + " has too many letters", "write " + field.substring(0, 4));
        }
    }

    String print(long micros) {
        return formatter.format(CalendarTimes.calendar(micros).atZone(UTC));
    }

    /** A field that the pattern lacks is that of 1970-01-01 00:00:00 UTC. */
    long parse(String text) {
        TemporalAccessor fields = formatter.parse(text);
        ZoneId zone = Objects.requireNonNullElse(fields.query(TemporalQueries.zone()), UTC);
        return CalendarTimes.micros(date(fields).atTime(time(fields)), zone);
    }

    private static LocalDate date(TemporalAccessor fields) {
        LocalDate whole = fields.query(TemporalQueries.localDate());
        if (whole != null) {
            return whole;
        }
        int year = orElse(fields, YEAR, 1970);
        LocalDate start = LocalDate.ofYearDay(year, orElse(fields, DAY_OF_YEAR, 1));
        LocalDate date = LocalDate.of(
                year,
                orElse(fields, MONTH_OF_YEAR, start.getMonthValue()),
                orElse(fields, DAY_OF_MONTH, start.getDayOfMonth()));
        if (fields.isSupported(DAY_OF_YEAR) && !date.equals(start)) {
            throw new EvaluationFailure();
        }
        return date;
    }

    private static LocalTime time(TemporalAccessor fields) {
        int halfDayHour = 12 * orElse(fields, AMPM_OF_DAY, 0) + orElse(fields, HOUR_OF_AMPM, 0);
        return LocalTime.of(
                orElse(fields, HOUR_OF_DAY, halfDayHour),
                orElse(fields, MINUTE_OF_HOUR, 0),
                orElse(fields, SECOND_OF_MINUTE, 0),
                orElse(fields, NANO_OF_SECOND, 0));
    }

    private static int orElse(TemporalAccessor fields, ChronoField field, int absent) {
        return fields.isSupported(field) ? fields.get(field) : absent;
    }
}
