package dev.tenon.connectors.file;

/** Which of a file's records a reading takes: those from some line on, less a last one that is still being written. */
final class RecordRange {
    /** What the end of a file means. */
    enum End {
        FINAL,
        /** It was written to lately. */
        GROWING,
        /** It may grow, but has been left alone for so long that a CSV row without a line break counts as whole. */
        SETTLED
    }

    private final long firstLine;
    private final End end;
    private boolean isCut;

    RecordRange(long firstLine, End end) {
        this.firstLine = firstLine;
        this.end = end;
    }

    static RecordRange all() {
        return new RecordRange(0, End.FINAL);
    }

    boolean skips(long line) {
        return line < firstLine;
    }

    /** For a file that ends in mid-record: returns whether the rest is waited for. */
    boolean awaitsRest() {
        isCut |= end != End.FINAL;
        return isCut;
    }

    /** Like {@link #awaitsRest}, for a record that could as well be whole. */
    boolean awaitsRestInDoubt() {
        isCut |= end == End.GROWING;
        return isCut;
    }

    /** Whether something was left for a later reading. */
    boolean isCut() {
        return isCut;
    }
}
