package dev.tenon.tools.cli;

/**
 * How results appear on standard output.
 *
 * @param onScreen whether that is a terminal
 */
public record Printing(Format format, boolean onScreen) {
    public static final Printing PIPED = new Printing(Format.JSONL, false);
    public static final Printing ON_SCREEN = new Printing(Format.TABLE, true);

    /** The values of {@code --format}. */
    public enum Format {
        TABLE,
        JSONL,
        CSV
    }
}
