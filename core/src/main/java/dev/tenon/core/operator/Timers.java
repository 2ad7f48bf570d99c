package dev.tenon.core.operator;

import java.util.List;

/**
 * Times at which keys have work to do. A key has at most one timer for a time, so setting it again changes nothing.
 * Timers cannot be deleted: one that fires needlessly finds nothing to do.
 */
public interface Timers {
    /** A key that has work to do at a time. */
    record Timer(long time, Key key) {}

    /** Sets a timer, without reading anything. One for a time that has passed is due at once. */
    void set(long time, Key key);

    /**
     * Removes and returns the earliest timers with {@code time <= upTo}, in order of time, no more than the commit has
     * room for. It may return none although some are due, so ask {@link #hasDue} afterwards.
     */
    List<Timer> takeDue(long upTo);

    boolean hasDue(long upTo);
}
