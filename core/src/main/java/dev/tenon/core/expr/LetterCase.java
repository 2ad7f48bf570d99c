package dev.tenon.core.expr;

import java.util.Locale;

/**
 * Upper and lower case, in linear time. Java copies its whole result for each letter that becomes two, such as ß, and
 * searches the whole word around each Σ. So a long text is converted piece by piece.
 */
final class LetterCase {
    private static final int PIECE_CHARS = 128;

    /** How far around a piece it looks to tell whether a Σ ends its word, and so becomes ς. */
    private static final int CONTEXT_CHARS = 16;

    private LetterCase() {}

    static String upper(String text) {
        if (text.length() <= PIECE_CHARS) {
            return text.toUpperCase(Locale.ROOT);
        }
        StringBuilder out = new StringBuilder(text.length());
        for (int start = 0; start < text.length(); start = cut(text, start + PIECE_CHARS)) {
            out.append(text.substring(start, cut(text, start + PIECE_CHARS)).toUpperCase(Locale.ROOT));
        }
        return out.toString();
    }

    static String lower(String text) {
        if (text.length() <= PIECE_CHARS) {
            return text.toLowerCase(Locale.ROOT);
        }
        StringBuilder out = new StringBuilder(text.length());
        for (int start = 0; start < text.length(); start = cut(text, start + PIECE_CHARS)) {
            int end = cut(text, start + PIECE_CHARS);
            int before = cut(text, start - CONTEXT_CHARS);
            int after = cut(text, end + CONTEXT_CHARS);
            String wide = lower(text, before, after);
            out.append(
                    wide,
                    lower(text, before, start).length(),
                    wide.length() - lower(text, end, after).length());
        }
        return out.toString();
    }

    private static String lower(String text, int start, int end) {
        return text.substring(start, end).toLowerCase(Locale.ROOT);
    }

    /** The nearest index that lies within the text, and not within a surrogate pair. */
    private static int cut(String text, int index) {
        int within = Math.max(0, Math.min(index, text.length()));
        return within > 0 && within < text.length() && Character.isLowSurrogate(text.charAt(within))
                ? within - 1
                : within;
    }
}
