package dev.tenon.cdc.embedded;

import dev.tenon.core.spec.Feed;
import java.util.List;

/**
 * A problem in a database that keeps a capture from reading correctly.
 *
 * @param feeds the feeds that it affects
 * @param text the cause, and on a line of its own the statement or key that fixes it
 */
record CaptureProblem(Kind kind, List<Feed> feeds, String text) {
    enum Kind {
        /** The log cannot be read, but nothing in it is lost. */
        SETUP,
        /** The server refuses heartbeats. A failover causes that for a while, so a running pipeline waits. */
        READ_ONLY,
        /** The log can be read, but no snapshot of these feeds can be taken. */
        SNAPSHOT,
        /** The rows of these feeds cannot be followed. */
        ROWS,
        /** The log omits changes of these feeds, and will show no trace of that once the cause is fixed. */
        OMISSION
    }
}
