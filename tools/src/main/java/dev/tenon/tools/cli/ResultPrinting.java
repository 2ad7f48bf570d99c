package dev.tenon.tools.cli;

/** How results appear on standard output, which is a terminal if {@code onScreen} is set. */
public record ResultPrinting(Format format, boolean onScreen) {
    public static final ResultPrinting PIPED = new ResultPrinting(Format.JSONL, false);
    public static final ResultPrinting ON_SCREEN = new ResultPrinting(Format.TABLE, true);

    /** The values of {@code --format}. */
    public enum Format {
        TABLE,
        JSONL,
        CSV
    }
}
