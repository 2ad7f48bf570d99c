package dev.tenon.core.expr;

import java.util.List;
import java.util.PrimitiveIterator;

/** SQL's SIMILAR TO, whose patterns have the {@code %} and {@code _} of LIKE among the operators of a regex. */
public final class SimilarTo {
    private SimilarTo() {}

    /** With no ESCAPE, {@code escapeText} is empty text. */
    public static Expr of(Expr text, Expr pattern, Expr escapeText) {
        Arguments given = new Arguments("SIMILAR TO", List.of(text, pattern, escapeText));
        String escape = given.literal(2, "'!'");
        if (Text.length(escape) > 1) {
            throw new ArgumentError("ESCAPE takes one character, in quotes", "write ESCAPE '!'");
        }
        String regex = toRegex(given.literal(1, "'4[0-9]{2}%'"), escape.isEmpty() ? -1 : escape.codePointAt(0));
        return FunctionRegistry.call("REGEXP_LIKE", List.of(text, Constant.of("(?s)^(?:" + regex + ")\\z")));
    }

    private static String toRegex(String pattern, int escape) {
        if (pattern.contains("[:") || (escape != '\\' && pattern.contains("\\"))) {
            throw new ArgumentError(
                    "databases disagree on what " + CallSyntax.quoted(pattern) + " means in SIMILAR TO",
                    "write a class as a range, such as [0-9], and name an escape character with ESCAPE; or use RLIKE");
        }
        StringBuilder regex = new StringBuilder();
        boolean inClass = false;
        for (PrimitiveIterator.OfInt points = pattern.codePoints().iterator(); points.hasNext(); ) {
            int point = points.nextInt();
            if (point == escape) {
                if (!points.hasNext()) {
                    throw new ArgumentError("this pattern ends with its escape character", "double it");
                }
                int quoted = points.nextInt();
                regex.append(Character.isLetterOrDigit(quoted) ? "" : "\\").appendCodePoint(quoted);
            } else if (inClass) {
                inClass = point != ']';
                regex.append(point == '&' || point == '[' ? "\\" : "").appendCodePoint(point);
            } else if (point == '%' || point == '_') {
                regex.append(point == '%' ? ".*" : ".");
            } else {
                inClass = point == '[';
                regex.append(".^$".indexOf(point) >= 0 ? "\\" : "").appendCodePoint(point);
            }
        }
        return regex.toString();
    }
}
