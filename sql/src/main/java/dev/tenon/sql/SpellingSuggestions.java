package dev.tenon.sql;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Guesses which name a misspelt one stands for. */
final class SpellingSuggestions {
    private SpellingSuggestions() {}

    /** A fix that names the nearest of the known names or, where none is near, lists them all after a lead-in. */
    static String suggest(String written, Collection<String> known, String leadIn) {
        return nearest(written, known)
                .map(name -> "did you mean " + name + "?")
                .orElseGet(() -> leadIn + ": " + String.join(", ", known));
    }

    static Optional<String> nearest(String written, Collection<String> known) {
        String wanted = written.toLowerCase(Locale.ROOT);
        return known.stream()
                .min(Comparator.comparingInt(name -> distance(wanted, name.toLowerCase(Locale.ROOT))))
                .filter(name -> distance(wanted, name.toLowerCase(Locale.ROOT)) <= Math.max(1, name.length() / 3))
                .or(() -> known.stream()
                        .filter(name -> Math.min(name.length(), wanted.length()) >= 3)
                        .filter(name -> wanted.contains(name) || name.contains(wanted))
                        .findFirst());
    }

    /** The fewest insertions, deletions, replacements and swaps of neighbours that turn one text into the other. */
    private static int distance(String from, String to) {
        int[] twoBack = new int[to.length() + 1];
        int[] previous = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int[] current = new int[to.length() + 1];
            current[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replace = previous[j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                current[j] = Math.min(replace, Math.min(previous[j], current[j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    current[j] = Math.min(current[j], twoBack[j - 2] + 1);
                }
            }
            twoBack = previous;
            previous = current;
        }
        return previous[to.length()];
    }
}
