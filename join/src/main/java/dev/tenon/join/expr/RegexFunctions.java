package dev.tenon.join.expr;

import static dev.tenon.join.value.Type.BOOLEAN;
import static dev.tenon.join.value.Type.LONG;
import static dev.tenon.join.value.Type.STRING;

import dev.tenon.join.value.Type;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** The functions on Java's regular expressions. A match that takes too many steps is a failure, not a stalled stream. */
final class RegexFunctions {
    private static final long BASE_STEPS = 1_000_000;
    private static final long STEPS_PER_CHAR = 100;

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
                matching(given, List.of(STRING), STRING, (matcher, values) -> {
                    StringBuilder out = new StringBuilder();
                    while (matcher.find()) {
                        matcher.appendReplacement(out, (String) values[2]);
                        Text.checkLength(out.length());
                    }
                    return matcher.appendTail(out).toString();
                });
            default -> null;
        };
    }

    private static Expr matching(
            Arguments given, List<Type> types, Type result, BiFunction<Matcher, Object[], Object> function) {
        Pattern pattern = compile(given.literal(1, "'[0-9]+'"));
        if (given.name().equals("REGEXP_EXTRACT")
                && given.count() == 2
                && pattern.matcher("").groupCount() == 0) {
            throw new Misuse("this pattern has no group 1 to extract", "add a third argument, 0, for the whole match");
        }
        return given.variadic(types, result, values -> {
            try {
                return function.apply(pattern.matcher(new Metered((String) values[0])), values);
            } catch (StackOverflowError | IndexOutOfBoundsException e) {
                // The matcher recurses on a repeated group; the other is a group that the pattern lacks.
                throw new Failed();
            }
        });
    }

    private static Pattern compile(String pattern) {
        try {
            return Pattern.compile(pattern);
        } catch (PatternSyntaxException e) {
            throw new Misuse(
                    Spelling.quoted(pattern) + " is not a regular expression: " + e.getDescription(),
                    "inside quotes, write each backslash twice, or put r before them: r'\\d+'");
        }
    }

    /** Text that can be read only so many times. */
    private static final class Metered implements CharSequence {
        private final String text;
        private long stepsLeft;

        Metered(String text) {
            this.text = text;
            this.stepsLeft = BASE_STEPS + STEPS_PER_CHAR * text.length();
        }

        @Override
        public char charAt(int index) {
            if (--stepsLeft < 0) {
                throw new Failed();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
