package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.BOOLEAN;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;

import dev.tenon.core.value.Type;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * The functions on Java's regular expressions. A match that takes too many steps is a failure, not a stalled stream.
 */
final class RegexFunctions {
    private static final int MANY_REFERENCES = 2;

    private RegexFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "REGEXP_LIKE" -> matching(given, List.of(STRING), BOOLEAN, (matcher, values) -> matcher.find());
            case "REGEXP_EXTRACT" ->
                matching(given, List.of(STRING, STRING, LONG), STRING, (matcher, values) -> {
                    int group = values.length > 2 ? Math.toIntExact((Long) values[2]) : 1;
                    return matcher.find() ? Objects.requireNonNullElse(matcher.group(group), "") : "";
                });
            case "REGEXP_REPLACE" ->
                given.count() == 4
                        ? replaceFrom(given)
                        : matching(
                                given,
                                List.of(STRING),
                                STRING,
                                (matcher, values) -> replace(matcher, (String) values[0], (String) values[2]));
            case "REGEXP_SUBSTR" ->
                matching(
                        given,
                        List.of(STRING),
                        STRING,
                        (matcher, values) ->
                                matcher.find() && matcher.end() > matcher.start() ? matcher.group() : null);
            case "REGEXP_INSTR" ->
                matching(given, List.of(STRING), LONG, (matcher, values) -> matcher.find() ? matcher.start() + 1L : 0L);
            case "REGEXP_COUNT" ->
                matching(
                        given,
                        List.of(STRING),
                        LONG,
                        (matcher, values) -> matcher.results().count());
            default -> null;
        };
    }

    /** As in Spark, the position counts UTF-16 units, and the pattern sees nothing of the text before it. */
    private static Expr replaceFrom(Arguments given) {
        MeteredPattern pattern = compile(given.literal(1, "'[0-9]+'"));
        return given.variadic(List.of(STRING, STRING, STRING, LONG), STRING, values -> {
            String text = (String) values[0];
            long from = (Long) values[3];
            if (from > Math.max(text.length(), 1)) {
                return text;
            }
            return guarded(() -> {
                String rest = text.substring(Math.toIntExact(from - 1));
                return text.substring(0, text.length() - rest.length())
                        + replace(pattern.matcher(rest), rest, (String) values[2]);
            });
        });
    }

    private static String replace(Matcher matcher, String text, String replacement) {
        long references = replacement.chars().filter(c -> c == '$').count();
        MatchBudget budget = new MatchBudget(text);
        StringBuilder out = new StringBuilder();
        while (matcher.find()) {
            // A reference to an empty group costs time but adds no length, and many to a long one would fill the heap.
            budget.spend(references);
            Text.checkLength(references > MANY_REFERENCES ? references * longestGroup(matcher) : 0);
            matcher.appendReplacement(out, replacement);
            Text.checkLength(out.length());
        }
        return matcher.appendTail(out).toString();
    }

    private static int longestGroup(Matcher matcher) {
        int longest = 0;
        for (int group = 0; group <= matcher.groupCount(); group++) {
            longest = Math.max(longest, matcher.end(group) - matcher.start(group));
        }
        return longest;
    }

    private static Expr matching(
            Arguments given, List<Type> types, Type result, BiFunction<Matcher, Object[], @Nullable Object> function) {
        if (Constant.isNull(given.get(1))) {
            return new Constant(result, null);
        }
        MeteredPattern pattern = compile(given.literal(1, "'[0-9]+'"));
        if (given.name().equals("REGEXP_EXTRACT") && given.count() == 2 && pattern.groupCount() == 0) {
            throw new ArgumentError(
                    "this pattern has no group 1 to extract", "add a third argument, 0, for the whole match");
        }
        return given.variadic(
                types, result, values -> guarded(() -> function.apply(pattern.matcher((String) values[0]), values)));
    }

    private static @Nullable Object guarded(Supplier<@Nullable Object> match) {
        try {
            return match.get();
        } catch (StackOverflowError | IndexOutOfBoundsException e) {
            // The matcher recurses on a repeated group. A bad index means a group or a position that does not exist.
            throw new EvaluationFailure();
        }
    }

    static MeteredPattern compile(String pattern) {
        try {
            return new MeteredPattern(pattern);
        } catch (PatternSyntaxException e) {
            throw new ArgumentError(
                    CallSyntax.quoted(pattern) + " is not a regular expression: " + e.getDescription(),
                    "inside quotes, write each backslash twice, or put r before them: r'\\d+'");
        }
    }
}
