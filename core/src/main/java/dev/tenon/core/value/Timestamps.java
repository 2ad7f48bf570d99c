package dev.tenon.core.value;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.Year;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Reads and prints timestamps (microseconds since the epoch) and dates (days since it), for the years 0001 to 9999. */
public final class Timestamps {
    public static final long MICROS_PER_SECOND = 1_000_000L;
    public static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;

    /** 0001-01-01. */
    public static final long MIN_DAY = -719_162L;

    /** 9999-12-31. */
    public static final long MAX_DAY = 2_932_896L;

    public static final long MIN_MICROS = MIN_DAY * MICROS_PER_DAY;
    public static final long MAX_MICROS = (MAX_DAY + 1) * MICROS_PER_DAY - 1;

    /** The most bytes that {@link #print(long, byte[], int)} writes. */
    public static final int MAX_PRINTED_BYTES = 32;

    private static final int DATE_CHARS = 10;
    private static final int DATE_TIME_CHARS = 19;
    private static final long NOT_A_DAY = Long.MIN_VALUE;

    // Calendar arithmetic counts years from 1 March, so that a leap day comes last, in eras of 400 years.
    private static final int DAYS_PER_ERA = 146_097;
    private static final int DAYS_BEFORE_EPOCH = 719_468;

    private Timestamps() {}

    public static boolean inRange(long micros) {
        return micros >= MIN_MICROS && micros <= MAX_MICROS;
    }

    public static boolean dateInRange(long days) {
        return days >= MIN_DAY && days <= MAX_DAY;
    }

    /**
     * Reads RFC 3339 or another spelling that has one meaning. Digits beyond the microsecond are dropped.
     *
     * @param zone the zone of a text that names none
     * @return null if the text is not such a time; a bare number is not
     */
    public static @Nullable Long parse(String text, ZoneId zone) {
        return parse(text.toCharArray(), 0, text.length(), zone);
    }

    /** Like {@link #parse(String, ZoneId)}, from a parser's buffer. */
    public static @Nullable Long parse(char[] text, int start, int length, ZoneId zone) {
        Long micros = parseRfc3339(text, start, start + length, zone);
        if (micros == null) {
            micros = TimeSpellings.parse(new String(text, start, length), zone);
        }
        return micros != null && inRange(micros) ? micros : null;
    }

    /** Reads a date, or a timestamp whose time of day, as written, is midnight. Null if the text is neither. */
    public static @Nullable Long parseDate(String text) {
        if (text.length() == DATE_CHARS) {
            long day = day(text.toCharArray(), 0);
            if (day != NOT_A_DAY) {
                return day;
            }
        }
        return TimeSpellings.parseDate(text);
    }

    /** RFC 3339 in UTC, with no fraction or one of three or six digits. */
    public static String print(long micros) {
        byte[] text = new byte[MAX_PRINTED_BYTES];
        return new String(text, 0, print(micros, text, 0), StandardCharsets.ISO_8859_1);
    }

    /** Writes what {@link #print(long)} gives, and returns the position after it. */
    public static int print(long micros, byte[] out, int start) {
        if (!inRange(micros)) {
            return ascii(Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString(), out, start);
        }
        int at = printDate(Math.floorDiv(micros, MICROS_PER_DAY), out, start);
        long ofDay = Math.floorMod(micros, MICROS_PER_DAY);
        int seconds = (int) (ofDay / MICROS_PER_SECOND);
        int fraction = (int) (ofDay % MICROS_PER_SECOND);
        out[at] = 'T';
        putTwo(seconds / 3600, out, at + 1);
        out[at + 3] = ':';
        putTwo(seconds / 60 % 60, out, at + 4);
        out[at + 6] = ':';
        putTwo(seconds % 60, out, at + 7);
        at += 9;
        if (fraction != 0) {
            out[at] = '.';
            at = putThree(fraction / 1000, out, at + 1);
            if (fraction % 1000 != 0) {
                at = putThree(fraction % 1000, out, at);
            }
        }
        out[at] = 'Z';
        return at + 1;
    }

    /** As in {@code 2013-01-01}. */
    public static String printDate(long days) {
        byte[] text = new byte[MAX_PRINTED_BYTES];
        return new String(text, 0, printDate(days, text, 0), StandardCharsets.ISO_8859_1);
    }

    /** Writes what {@link #printDate(long)} gives, and returns the position after it. */
    public static int printDate(long days, byte[] out, int at) {
        if (!dateInRange(days)) {
            return ascii(LocalDate.ofEpochDay(days).toString(), out, at);
        }
        int shifted = (int) days + DAYS_BEFORE_EPOCH;
        int dayOfEra = shifted % DAYS_PER_ERA;
        int yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36_524 - dayOfEra / 146_096) / 365;
        int dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100);
        int fromMarch = (5 * dayOfYear + 2) / 153;
        int year = shifted / DAYS_PER_ERA * 400 + yearOfEra + (fromMarch < 10 ? 0 : 1);
        putTwo(year / 100, out, at);
        putTwo(year % 100, out, at + 2);
        out[at + 4] = '-';
        putTwo(fromMarch < 10 ? fromMarch + 3 : fromMarch - 9, out, at + 5);
        out[at + 7] = '-';
        putTwo(dayOfYear - (153 * fromMarch + 2) / 5 + 1, out, at + 8);
        return at + DATE_CHARS;
    }

    /** Parses the common formats without creating garbage. Returns null to leave the text to the general parser. */
    private static @Nullable Long parseRfc3339(char[] text, int start, int end, ZoneId zone) {
        if (end - start < DATE_TIME_CHARS
                || (text[start + 10] != 'T' && text[start + 10] != ' ')
                || text[start + 13] != ':'
                || text[start + 16] != ':') {
            return null;
        }
        long day = day(text, start);
        int hour = two(text, start + 11);
        int minute = two(text, start + 14);
        int second = two(text, start + 17);
        if (day == NOT_A_DAY || (hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59) {
            return null;
        }
        long seconds = day * 86_400 + hour * 3600L + minute * 60L + second;
        int at = start + DATE_TIME_CHARS;
        int fraction = 0;
        if (at + 1 < end && text[at] == '.' && isDigit(text[at + 1])) {
            int weight = 100_000;
            for (at++; at < end && isDigit(text[at]); at++) {
                fraction += (text[at] - '0') * weight;
                weight /= 10;
            }
        }
        if (at == end) {
            seconds = zone instanceof ZoneOffset offset
                    ? seconds - offset.getTotalSeconds()
                    : LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC)
                            .atZone(zone)
                            .toEpochSecond();
        } else if (at + 6 == end && (text[at] == '+' || text[at] == '-') && text[at + 3] == ':') {
            int hours = two(text, at + 1);
            int minutes = two(text, at + 4);
            if ((hours | minutes) < 0 || hours > 17 || minutes > 59) {
                return null;
            }
            seconds -= (text[at] == '+' ? 60L : -60L) * (hours * 60L + minutes);
        } else if (at + 1 != end || text[at] != 'Z') {
            return null;
        }
        return seconds * MICROS_PER_SECOND + fraction;
    }

    private static long day(char[] text, int at) {
        int century = two(text, at);
        int ofCentury = two(text, at + 2);
        int month = two(text, at + 5);
        int day = two(text, at + 8);
        int year = century * 100 + ofCentury;
        if ((century | ofCentury) < 0 || text[at + 4] != '-' || text[at + 7] != '-') {
            return NOT_A_DAY;
        }
        if (year < 1
                || month < 1
                || month > 12
                || day < 1
                || (day > 28 && day > Month.of(month).length(Year.isLeap(year)))) {
            return NOT_A_DAY;
        }
        int marchYear = month <= 2 ? year - 1 : year;
        int dayOfYear = (153 * (month <= 2 ? month + 9 : month - 3) + 2) / 5 + day - 1;
        return marchYear * 365L + marchYear / 4 - marchYear / 100 + marchYear / 400 + dayOfYear - DAYS_BEFORE_EPOCH;
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    /** Two digits' value, or a negative number. */
    private static int two(char[] text, int at) {
        return isDigit(text[at]) && isDigit(text[at + 1]) ? (text[at] - '0') * 10 + (text[at + 1] - '0') : -1;
    }

    private static void putTwo(int value, byte[] out, int at) {
        out[at] = (byte) ('0' + value / 10);
        out[at + 1] = (byte) ('0' + value % 10);
    }

    private static int putThree(int value, byte[] out, int at) {
        out[at] = (byte) ('0' + value / 100);
        putTwo(value % 100, out, at + 1);
        return at + 3;
    }

    private static int ascii(String text, byte[] out, int at) {
        System.arraycopy(text.getBytes(StandardCharsets.US_ASCII), 0, out, at, text.length());
        return at + text.length();
    }
}
