package dev.tenon.sql;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.ScalarNode;

/**
 * Finds a scalar's characters in the file. Indenting and folding change only white space, so the value's nth visible
 * character is the nth that the file spells.
 */
final class ScalarLocations {
    /** An anchor or a tag before the scalar, with any comments after it. */
    private static final Pattern PROPERTIES = Pattern.compile("(?:[&!]\\S*+\\s++(?:#.*+\\s*+)*+){0,2}");

    private static final String BLANKS = " \t\n\r\u0085\u2028\u2029";
    private static final String BLANK_ESCAPES = BLANKS + "tnrNLP";

    private ScalarLocations() {}

    /**
     * Returns the file index of the first visible character at or after an offset, or else the index after the last.
     */
    static int fileIndex(Value value, int offset) {
        ScalarNode scalar = value.scalar();
        String text = value.document().text();
        ScalarStyle style = scalar.getScalarStyle();
        boolean quoted = style == ScalarStyle.SINGLE_QUOTED || style == ScalarStyle.DOUBLE_QUOTED;
        int end = value.document().indexOf(scalar.getEndMark()) - (quoted ? 1 : 0);
        int at = contentStart(text, value.document().indexOf(scalar.getStartMark()), style);
        long toSkip = scalar.getValue()
                .substring(0, offset)
                .chars()
                .filter(c -> BLANKS.indexOf(c) < 0)
                .count();
        int afterLast = Math.min(at, end);
        while (at < end) {
            Spelt spelt = spelt(text, at, style);
            if (spelt.visibleChars() > toSkip) {
                return at;
            }
            at += spelt.length();
            toSkip -= spelt.visibleChars();
            afterLast = spelt.visibleChars() > 0 ? at : afterLast;
        }
        return afterLast;
    }

    private static int contentStart(String text, int nodeStart, ScalarStyle style) {
        Matcher properties = PROPERTIES.matcher(text).region(nodeStart, text.length());
        int start = properties.lookingAt() ? properties.end() : nodeStart;
        if (style == ScalarStyle.LITERAL || style == ScalarStyle.FOLDED) {
            int headerEnd = text.indexOf('\n', start);
            return headerEnd < 0 ? text.length() : headerEnd + 1;
        }
        return style == ScalarStyle.PLAIN ? start : start + 1;
    }

    /** A run of {@code length} characters in the file, which encodes {@code visibleChars} characters of the value. */
    private record Spelt(int length, int visibleChars) {
        static Spelt of(int length, int codePoint) {
            return new Spelt(length, BLANKS.indexOf(codePoint) < 0 ? Character.charCount(codePoint) : 0);
        }
    }

    private static Spelt spelt(String text, int at, ScalarStyle style) {
        char first = text.charAt(at);
        if (style == ScalarStyle.SINGLE_QUOTED && first == '\'') {
            return new Spelt(2, 1);
        }
        if (style != ScalarStyle.DOUBLE_QUOTED || first != '\\') {
            return Spelt.of(1, first);
        }
        char escape = text.charAt(at + 1);
        int digits = switch (escape) {
            case 'x' -> 2;
            case 'u' -> 4;
            case 'U' -> 8;
            default -> 0;
        };
        return digits == 0
                ? new Spelt(2, BLANK_ESCAPES.indexOf(escape) < 0 ? 1 : 0)
                : Spelt.of(2 + digits, Integer.parseInt(text, at + 2, at + 2 + digits, 16));
    }
}
