package dev.tenon.join.expr;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Work on strings. Positions count code points, from 1. */
final class Text {
    /** A longer result is a failure, so that one row's REPEAT or LPAD cannot fill the heap. */
    static final int MAX_CHARS = 1 << 24;

    private Text() {}

    static void checkLength(long chars) {
        if (chars > MAX_CHARS) {
            throw new Failed();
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
        int from = 0;
        int to = text.length();
        while (start && from < to && characters.indexOf(text.codePointAt(from)) >= 0) {
            from += Character.charCount(text.codePointAt(from));
        }
        while (end && from < to && characters.indexOf(text.codePointBefore(to)) >= 0) {
            to -= Character.charCount(text.codePointBefore(to));
        }
        return text.substring(from, to);
    }

    static String initCap(String text) {
        StringBuilder out = new StringBuilder(text.length());
        text.toLowerCase(Locale.ROOT).codePoints().forEach(point -> {
            boolean first = out.isEmpty() || out.charAt(out.length() - 1) == ' ';
            out.appendCodePoint(first ? Character.toTitleCase(point) : point);
        });
        return out.toString();
    }

    static String replace(String text, String sought, String replacement) {
        if (sought.isEmpty()) {
            return text;
        }
        long length = text.length();
        for (int at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + sought.length())) {
            length += replacement.length() - sought.length();
        }
        checkLength(length);
        return text.replace(sought, replacement);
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

    /** Zero where the text does not hold what is sought. */
    static long locate(String sought, String text, long from) {
        if (from < 1 || from > length(text) + 1L) {
            return 0;
        }
        int at = text.indexOf(sought, text.offsetByCodePoints(0, (int) from - 1));
        return at < 0 ? 0 : text.codePointCount(0, at) + 1L;
    }

    /** One part; a negative number counts from the end. */
    static String part(String text, String delimiter, long number) {
        if (number == 0) {
            throw new Failed();
        }
        List<String> parts = split(text, delimiter);
        long index = number > 0 ? number - 1 : parts.size() + number;
        return index < 0 || index >= parts.size() ? "" : parts.get((int) index);
    }

    /** The first parts, or for a negative count the last. */
    static String parts(String text, String delimiter, long count) {
        if (delimiter.isEmpty()) {
            return "";
        }
        List<String> parts = split(text, delimiter);
        int size = parts.size();
        return String.join(
                delimiter,
                count >= 0
                        ? parts.subList(0, (int) Math.min(count, size))
                        : parts.subList((int) Math.max(size + count, 0), size));
    }

    private static List<String> split(String text, String delimiter) {
        List<String> parts = new ArrayList<>();
        int from = 0;
        for (int at = text.indexOf(delimiter); at >= 0 && !delimiter.isEmpty(); at = text.indexOf(delimiter, from)) {
            parts.add(text.substring(from, at));
            from = at + delimiter.length();
        }
        parts.add(text.substring(from));
        return parts;
    }
}
