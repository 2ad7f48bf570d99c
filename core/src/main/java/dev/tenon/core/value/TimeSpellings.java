package dev.tenon.core.value;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The spellings of a time, beyond RFC 3339, that can be read in only one way. */
final class TimeSpellings {
    private static final int LONGEST = 100;
    private static final String WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?";
    private static final String CLOCK =
            "(?<hour>\\d{1,2}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?"
                    + " ?(?<half>[ap]m)?";
    private static final String ZONE = " ?(?<zone>[a-z+-][^ \\[]*)?(?: UTC|\\[[^\\]]+\\])?";
    private static final String TIME = "(?:(?:T|_|:|,? +(?:at )?)" + CLOCK + ZONE + ")?";
    private static final String DAY = "(?<day>\\d{1,2})(?:st|nd|rd|th)?";
    private static final String MONTH_NAME = "(?<month>[a-z]{3,9})\\.?";
    private static final String YEAR = "(?<year>\\d{4})";

    private static final List<Pattern> SPELLINGS = Stream.of(
                    YEAR + "[-/.](?<month>\\d{1,2}|[a-z]{3,9})[-/.]" + DAY + TIME,
                    DAY + "\\.(?<month>\\d{1,2})\\." + YEAR + TIME,
                    WEEKDAY + DAY + "[-/ ]?" + MONTH_NAME + "[-/ ,]*" + YEAR + TIME,
                    WEEKDAY + MONTH_NAME + "[- ]+" + DAY + "[-, ]+" + YEAR + TIME,
                    WEEKDAY + MONTH_NAME + " +" + DAY + " " + CLOCK + ZONE + " " + YEAR,
                    YEAR + "(?<month>\\d\\d)(?<day>\\d\\d)T(?<hour>\\d\\d)(?<minute>\\d\\d)(?<second>\\d\\d)?"
                            + "(?:[.,](?<fraction>\\d+))?(?<half>[ap]m)?" + ZONE)
            .map(spelling -> Pattern.compile(spelling, Pattern.CASE_INSENSITIVE))
            .toList();

    private TimeSpellings() {}

    static @Nullable Long parse(String text, ZoneId defaultZone) {
        Matcher parts = match(text);
        if (parts == null) {
            return null;
        }
        try {
            String zone = parts.group("zone");
            LocalDateTime local = local(parts);
            long seconds = local.atZone(zone == null ? defaultZone : zone(zone)).toEpochSecond();
            return seconds * Timestamps.MICROS_PER_SECOND + local.get(ChronoField.MICRO_OF_SECOND);
        } catch (DateTimeException e) {
            return null;
        }
    }

    static @Nullable Long parseDate(String text) {
        Matcher parts = match(text);
        if (parts == null || parse(text, ZoneOffset.UTC) == null) {
            return null;
        }
        LocalDateTime local = local(parts);
        long days = local.toLocalDate().toEpochDay();
        return local.toLocalTime().equals(LocalTime.MIDNIGHT) && Timestamps.dateInRange(days) ? days : null;
    }

    private static @Nullable Matcher match(String text) {
        if (text.length() > LONGEST) {
            return null;
        }
        // Newer locale data puts a narrow space before AM and PM.
        String plain = text.replace('\u202f', ' ').replace('\u00a0', ' ').strip();
        for (Pattern spelling : SPELLINGS) {
            Matcher parts = spelling.matcher(plain);
            if (parts.matches()) {
                return parts;
            }
        }
        return null;
    }

    private static LocalDateTime local(Matcher parts) {
        int hour = number(parts, "hour");
        String half = parts.group("half");
        if (half != null) {
            if (hour < 1 || hour > 12) {
                throw new DateTimeException("not an hour of a half day");
            }
            hour = hour % 12 + (half.equalsIgnoreCase("pm") ? 12 : 0);
        }
        String fraction = parts.group("fraction");
        int micros = fraction == null ? 0 : Integer.parseInt((fraction + "00000").substring(0, 6));
        int second = number(parts, "second");
        if (second == 60) { // This is a leap second, which epoch time does not count.
            second = 59;
            micros = 999_999;
        }
        return LocalDate.of(number(parts, "year"), month(parts.group("month")), number(parts, "day"))
                .atTime(hour, number(parts, "minute"), second, micros * 1000);
    }

    private static int number(Matcher parts, String name) {
        String digits = parts.group(name);
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    private static Month month(String text) {
        if (Character.isDigit(text.charAt(0))) {
            return Month.of(Integer.parseInt(text));
        }
        String prefix = text.toUpperCase(Locale.ROOT);
        return Arrays.stream(Month.values())
                .filter(month -> month.name().startsWith(prefix))
                .findFirst()
                .orElseThrow(() -> new DateTimeException("not a month"));
    }

    /** Abbreviations such as CST and IST stand for several zones, and are refused. */
    private static ZoneId zone(String text) {
        String upper = text.toUpperCase(Locale.ROOT);
        if (text.contains("/")) {
            return ZoneId.of(text);
        }
        String offset = upper.replaceFirst("^(UTC|GMT|UT)", "");
        return offset.isEmpty() ? ZoneOffset.UTC : ZoneOffset.of(offset);
    }
}
