package dev.tenon.core.expr;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** String operations for the SQL functions. Positions count code points, from 1. */
final class Text {
    /** A longer result is a failure, so that one row's REPEAT or LPAD cannot fill the heap. */
    static final int MAX_CHARS = 1 << 24;

    private Text() {}

    static void checkLength(long chars) {
        if (chars > MAX_CHARS) {
            throw new EvaluationFailure();
        }
    }

    static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    /** A negative position counts from the end, and 0 is 1. */
    static String substring(String text, long position, long count) {
        int length = length(text);
        if (count <= 0 || position > length) {
            return "";
        }
        long start = position < 0 ? length + position : Math.max(position - 1, 0);
        long end = start < 0 ? Math.min(length, start + count) : start + Math.min(count, length - start);
        if (end <= 0) {
            return "";
        }
        return text.substring(
                text.offsetByCodePoints(0, (int) Math.max(start, 0)), text.offsetByCodePoints(0, (int) end));
    }

    static String trim(String text, String characters, boolean start, boolean end) {
        int[] trimmed = characters.codePoints().toArray();
        Arrays.sort(trimmed);
        int from = 0;
        int to = text.length();
        while (start && from < to && Arrays.binarySearch(trimmed, text.codePointAt(from)) >= 0) {
            from += Character.charCount(text.codePointAt(from));
        }
        while (end && from < to && Arrays.binarySearch(trimmed, text.codePointBefore(to)) >= 0) {
            to -= Character.charCount(text.codePointBefore(to));
        }
        return text.substring(from, to);
    }

    static String initCap(String text) {
        StringBuilder out = new StringBuilder(text.length());
        LetterCase.lower(text).codePoints().forEach(point -> {
            boolean first = out.isEmpty() || out.charAt(out.length() - 1) == ' ';
            out.appendCodePoint(first ? Character.toTitleCase(point) : point);
        });
        return out.toString();
    }

    static String replace(String text, String sought, String replacement) {
        if (sought.isEmpty()) {
            return text;
        }
        StringBuilder out = new StringBuilder();
        TextSearch found = TextSearch.disjoint(text, sought);
        int copied = 0;
        for (int at = found.next(); at >= 0; at = found.next()) {
            checkLength(out.append(text, copied, at).append(replacement).length());
            copied = at + sought.length();
        }
        checkLength(out.append(text, copied, text.length()).length());
        return out.toString();
    }

    static String repeat(String text, long times) {
        if (times <= 0 || text.isEmpty()) {
            return "";
        }
        checkLength(Math.multiplyExact(times, text.length()));
        return text.repeat((int) times);
    }

    static String pad(String text, long length, String padding, boolean start) {
        if (length <= length(text) || padding.isEmpty()) {
            return substring(text, 1, length);
        }
        long missing = length - length(text);
        checkLength(length);
        String fill = substring(repeat(padding, missing / length(padding) + 1), 1, missing);
        return start ? fill + text : text + fill;
    }

    /** Zero where the text does not hold what is sought. As in Spark, the empty text is always at 1. */
    static long locate(String sought, String text, long from) {
        if (sought.isEmpty() || from < 1 || from > length(text)) {
            return sought.isEmpty() && from >= 1 ? 1 : 0;
        }
        int at = TextSearch.first(text, sought, text.offsetByCodePoints(0, (int) from - 1));
        return at < 0 ? 0 : text.codePointCount(0, at) + 1L;
    }

    /** One part; a negative number counts from the end. */
    static String part(String text, String delimiter, long number) {
        if (number == 0) {
            throw new EvaluationFailure();
        }
        if (delimiter.isEmpty()) {
            return number == 1 || number == -1 ? text : "";
        }
        long before =
                number > 0 ? number - 1 : TextSearch.disjoint(text, delimiter).count() + 1 + number;
        TextSearch delimiters = TextSearch.disjoint(text, delimiter);
        int previous = before > 0 ? delimiters.skip(before) : 0;
        if (before < 0 || previous < 0) {
            return "";
        }
        int end = delimiters.next();
        return text.substring(before == 0 ? 0 : previous + delimiter.length(), end < 0 ? text.length() : end);
    }

    /** One part, counted from 0, or null if there is no such part. Empty text has none. */
    static @Nullable String partAt(String text, String delimiter, long index) {
        if (delimiter.isEmpty()) {
            throw new EvaluationFailure();
        }
        boolean exists = !text.isEmpty()
                && index >= 0
                && index <= TextSearch.disjoint(text, delimiter).count();
        return exists ? part(text, delimiter, index + 1) : null;
    }

    /** The number of an item in a list with commas between its items, or zero. */
    static long findInSet(String item, String list) {
        int at = item.contains(",") ? -1 : TextSearch.first("," + list + ",", "," + item + ",", 0);
        return at < 0 ? 0 : list.substring(0, at).chars().filter(c -> c == ',').count() + 1;
    }

    /** Replaces {@code count} characters, or if that is negative, as many as are put in. */
    static String overlay(String text, String replacement, long position, long count) {
        String before = substring(text, 1, Math.subtractExact(position, 1));
        String after =
                substring(text, Math.addExact(position, count < 0 ? length(replacement) : count), Long.MAX_VALUE);
        checkLength((long) before.length() + replacement.length() + after.length());
        return before + replacement + after;
    }

    /** The first parts, or for a negative count the last. As in Spark, delimiters may overlap. */
    static String parts(String text, String delimiter, long count) {
        if (delimiter.isEmpty() || count == 0) {
            return "";
        }
        long number =
                count > 0 ? count : TextSearch.overlapping(text, delimiter).count() + 1 + count;
        int at = number > 0 ? TextSearch.overlapping(text, delimiter).skip(number) : -1;
        if (at < 0) {
            return text;
        }
        return count > 0 ? text.substring(0, at) : text.substring(at + delimiter.length());
    }
}
