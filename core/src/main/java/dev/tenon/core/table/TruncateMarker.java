package dev.tenon.core.table;

/** Marks all earlier rows as deleted from a time on, even those whose changes arrive after the marker. */
public record TruncateMarker(Cause cause, long timeMicros, Provenance provenance) {
    /** What deleted the rows. */
    public enum Cause {
        /** A load has ended, so the rows that it did not deliver are deleted. */
        LOAD,
        SNAPSHOT,
        TRUNCATE
    }
}
