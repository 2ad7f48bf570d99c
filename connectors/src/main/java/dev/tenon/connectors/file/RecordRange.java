package dev.tenon.connectors.file;

/** The records of a file that one read takes: those from a given line on, except an unfinished last one. */
final class RecordRange {
    /** What the end of a file means. */
    enum End {
        FINAL,
        /** The file was written to recently, and may still grow. */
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

    /** Records that the file ends in the middle of a record, and returns whether a later read is to finish it. */
    boolean awaitsRest() {
        isCut |= end != End.FINAL;
        return isCut;
    }

    /** Like {@link #awaitsRest}, for a record that may already be whole, such as a CSV row without a line break. */
    boolean awaitsRestInDoubt() {
        isCut |= end == End.GROWING;
        return isCut;
    }

    /** Whether something was left for a later reading. */
    boolean isCut() {
        return isCut;
    }
}
