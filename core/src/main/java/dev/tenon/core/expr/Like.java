package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.Arrays;
import java.util.List;

/**
 * Implements LIKE. It backtracks only to the last {@code %}, but even that can cost the text's length for each
 * character, so a match has a {@link MatchBudget}.
 */
public final class Like {
    private static final int ANY_ONE = -1;
    private static final int ANY_RUN = -2;

    private Like() {}

    public static Expr of(Expr operand, Expr likeness, Expr escapeText, boolean anyCase) {
        if (!(escapeText instanceof Constant constant
                && constant.value() instanceof String character
                && character.codePointCount(0, character.length()) == 1)) {
            throw new ArgumentError("ESCAPE takes one character, in quotes", "write ESCAPE '!'");
        }
        int escape = character.codePointAt(0);
        Expr text = Coercion.to(Type.STRING, operand);
        Expr pattern = Coercion.to(Type.STRING, likeness);
        CallBody body;
        if (pattern instanceof Constant known && known.value() instanceof String written) {
            int[] compiled = compileLiteral(written, escape, anyCase);
            body = CallBody.of(text, value -> matches(compiled, (String) value, anyCase));
        } else {
            body = CallBody.of(
                    text,
                    pattern,
                    (value, p) -> matches(compile((String) p, escape, anyCase), (String) value, anyCase));
        }
        CallSyntax spelling = CallSyntax.operator(
                CallSyntax.COMPARISON,
                "",
                anyCase ? " ILIKE " : " LIKE ",
                escape == '\\' ? "" : " ESCAPE " + constant.sql());
        return Call.of(Op.NULL_IF_ANY_IS, Type.BOOLEAN, List.of(text, pattern), spelling, body);
    }

    private static int[] compileLiteral(String pattern, int escape, boolean anyCase) {
        try {
            return compile(pattern, escape, anyCase);
        } catch (EvaluationFailure e) {
            throw new ArgumentError(
                    "in the pattern " + CallSyntax.quoted(pattern)
                            + ", the escape character is not before %, _ or itself",
                    "double it, or name another with ESCAPE '!'");
        }
    }

    private static int[] compile(String pattern, int escape, boolean anyCase) {
        int[] points = pattern.codePoints().toArray();
        int length = 0;
        int at = 0;
        while (at < points.length) {
            int point = points[at++];
            if (point == escape) {
                if (at == points.length || (points[at] != '%' && points[at] != '_' && points[at] != escape)) {
                    throw new EvaluationFailure();
                }
                point = points[at++];
            } else if (point == '%' || point == '_') {
                point = point == '%' ? ANY_RUN : ANY_ONE;
            }
            points[length++] = anyCase && point >= 0 ? Character.toLowerCase(point) : point;
        }
        return Arrays.copyOf(points, length);
    }

    private static boolean matches(int[] pattern, String text, boolean anyCase) {
        int next = 0;
        int at = 0;
        int afterRun = -1;
        int runEnd = 0;
        MatchBudget budget = new MatchBudget(text);
        while (at < text.length()) {
            int point = text.codePointAt(at);
            boolean more = next < pattern.length;
            if (more && pattern[next] == ANY_RUN) {
                afterRun = ++next;
                runEnd = at;
            } else if (more
                    && (pattern[next] == ANY_ONE
                            || pattern[next] == (anyCase ? Character.toLowerCase(point) : point))) {
                next++;
                at += Character.charCount(point);
            } else if (afterRun >= 0) {
                budget.spend(next - afterRun);
                next = afterRun;
                runEnd += Character.charCount(text.codePointAt(runEnd));
                at = runEnd;
            } else {
                return false;
            }
        }
        while (next < pattern.length && pattern[next] == ANY_RUN) {
            next++;
        }
        return next == pattern.length;
    }
}
