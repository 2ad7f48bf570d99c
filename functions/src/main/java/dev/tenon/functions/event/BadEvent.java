package dev.tenon.functions.event;

/** A request that no retry can mend. It is answered 400, with this message, whose reason comes first. */
public final class BadEvent extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int LONGEST_QUOTE = 200;

    public BadEvent(String message) {
        super(message, null, false, false);
    }

    /** A sender's text, cut short and on one line. */
    public static String quote(String text) {
        String shown = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
        return '"' + shown.replaceAll("\\p{Cntrl}", "?") + '"';
    }
}
