package dev.tenon.engine.header;

/** The names of the header's numbers. They are stored, so they never change. */
public final class Counts {
    public static final String RESULTS = "results";
    public static final String UNMATCHED = "unmatched";
    public static final String EXPRESSION_FAILURES = "failures";

    /** Rows of a temporal join that were older than the table's snapshot, and so got the snapshot's values. */
    public static final String BEFORE_SNAPSHOT = "beforeSnapshot";

    private Counts() {}
}
