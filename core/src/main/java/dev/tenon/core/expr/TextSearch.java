package dev.tenon.core.expr;

/**
 * The places at which one text occurs in another, from left to right, in time that is linear in their lengths.
 * {@link String#indexOf} can cost the product of the two, so a long text is sought by Knuth-Morris-Pratt.
 */
final class TextSearch {
    private static final int SHORT_CHARS = 32;
    private static final int[] NO_BORDERS = {};

    private final String text;
    private final String sought;
    private final boolean overlap;

    /** For each prefix of what is sought, the length of the longest shorter prefix that it ends with. */
    private final int[] borders;

    private int at;
    private int matched;

    private TextSearch(String text, String sought, int from, boolean overlap) {
        this.text = text;
        this.sought = sought;
        this.overlap = overlap;
        this.at = from;
        boolean plain = sought.length() <= SHORT_CHARS || sought.length() > text.length();
        this.borders = plain ? NO_BORDERS : new int[sought.length()];
        for (int i = 1; i < borders.length; i++) {
            borders[i] = extend(borders[i - 1], sought.charAt(i));
        }
    }

    /** Like {@link String#indexOf(String, int)}. */
    static int first(String text, String sought, int from) {
        return sought.length() <= SHORT_CHARS
                ? text.indexOf(sought, from)
                : new TextSearch(text, sought, from, false).next();
    }

    /** Each starts after the end of the one before. What is sought must not be empty. */
    static TextSearch disjoint(String text, String sought) {
        return new TextSearch(text, sought, 0, false);
    }

    /** Finds {@code aa} twice in {@code aaa}. What is sought must not be empty. */
    static TextSearch overlapping(String text, String sought) {
        return new TextSearch(text, sought, 0, true);
    }

    /** The index of the next one, or -1 once there is none. */
    int next() {
        if (borders.length == 0) {
            int found = text.indexOf(sought, at);
            at = found < 0 ? text.length() : found + (overlap ? 1 : sought.length());
            return found;
        }
        while (at < text.length()) {
            matched = extend(matched, text.charAt(at++));
            if (matched == sought.length()) {
                matched = overlap ? borders[matched - 1] : 0;
                return at - sought.length();
            }
        }
        return -1;
    }

    /** The index of the one that comes {@code number} further on, or -1. */
    int skip(long number) {
        int found = next();
        for (long i = 1; i < number && found >= 0; i++) {
            found = next();
        }
        return found;
    }

    /** How many are left. */
    int count() {
        int count = 0;
        while (next() >= 0) {
            count++;
        }
        return count;
    }

    /** How long a prefix matches, when one of this length has matched and this character follows. */
    private int extend(int length, char next) {
        int prefix = length;
        while (prefix > 0 && sought.charAt(prefix) != next) {
            prefix = borders[prefix - 1];
        }
        return sought.charAt(prefix) == next ? prefix + 1 : 0;
    }
}
