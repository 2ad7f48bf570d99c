package dev.tenon.sql;

import java.util.stream.IntStream;

/** Measures how far a misspelt name is from a known one. */
public final class EditDistance {
    private EditDistance() {}

    /** The fewest insertions, deletions, replacements and swaps of neighbours that turn one text into the other. */
    public static int between(String from, String to) {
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
