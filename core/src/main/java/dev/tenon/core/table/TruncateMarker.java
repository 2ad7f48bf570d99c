package dev.tenon.core.table;

/**
 * The end of all earlier rows, from a time on. One marker stands for them all, so that it also ends a row whose change
 * it has overtaken.
 */
public record TruncateMarker(Cause cause, long timeMicros, Provenance provenance) {
    /** What has ended them. */
    public enum Cause {
        /** Tenon has read the origin whole. */
        LOAD,
        SNAPSHOT,
        TRUNCATE
    }
}
