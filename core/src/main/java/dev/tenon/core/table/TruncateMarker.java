package dev.tenon.core.table;

/**
 * Marks all earlier rows as deleted from a time on. One marker stands for them all, so it also deletes a row whose
 * change arrives after it.
 */
public record TruncateMarker(Cause cause, long timeMicros, Provenance provenance) {
    /** What deleted the rows. */
    public enum Cause {
        /** Tenon has read the origin whole. */
        LOAD,
        SNAPSHOT,
        TRUNCATE
    }
}
