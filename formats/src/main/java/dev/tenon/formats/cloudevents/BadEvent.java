package dev.tenon.formats.cloudevents;

/** A request that no retry can mend. It is answered with this message, whose reason comes first. */
public final class BadEvent extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int LONGEST_QUOTE = 200;

    private final int status;

    public BadEvent(String message) {
        this(400, message);
    }

    private BadEvent(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    static BadEvent tooLarge(String message) {
        return new BadEvent(413, message);
    }

    public int status() {
        return status;
    }

    /** A sender's text, cut short and on one line. */
    public static String quote(String text) {
        String shown = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
        return '"' + shown.replaceAll("\\p{Cntrl}", "?") + '"';
    }
}
