package dev.tenon.core.expr;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * A regular expression whose matches have a {@link MatchBudget}.
 *
 * <p>Java's matcher cannot be interrupted, so it is given a text that counts how often it is read. But a pattern such
 * as {@code (|)(|)(|)(?!)} backtracks without reading, so {@link RegexSteps} gives it empty lookaheads. Under
 * transparent bounds each of them asks for the text's length, which is counted too.
 */
final class MeteredPattern {
    private final Pattern pattern;

    /**
     * Compiles a regular expression.
     *
     * @throws PatternSyntaxException if it is not valid
     */
    MeteredPattern(String regex) {
        // With a branch in front, Java builds no Boyer-Moore table, which costs the square of a literal's length.
        int groups = Pattern.compile("|" + regex).matcher("").groupCount();
        pattern = Pattern.compile(RegexSteps.add(regex));
        if (groupCount() != groups) {
            throw new PatternSyntaxException("Space within the opening of a group", regex, -1);
        }
    }

    int groupCount() {
        return pattern.matcher("").groupCount();
    }

    Matcher matcher(String text) {
        return pattern.matcher(new MeteredText(text, new MatchBudget(text), new MatchBudget(text)))
                .useTransparentBounds(true);
    }

    private record MeteredText(String text, MatchBudget reads, MatchBudget steps) implements CharSequence {
        @Override
        public char charAt(int index) {
            reads.spend(1);
            return text.charAt(index);
        }

        @Override
        public int length() {
            steps.spend(1);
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
