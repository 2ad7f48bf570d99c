package dev.tenon.sql;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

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
                .min(Comparator.comparingInt(name -> EditDistance.between(wanted, name.toLowerCase(Locale.ROOT))))
                .filter(name ->
                        EditDistance.between(wanted, name.toLowerCase(Locale.ROOT)) <= Math.max(1, name.length() / 3))
                .or(() -> known.stream()
                        .filter(name -> Math.min(name.length(), wanted.length()) >= 3)
                        .filter(name -> wanted.contains(name) || name.contains(wanted))
                        .findFirst());
    }
}
