package dev.tenon.cdc.embedded;

import dev.tenon.core.spec.Feed;
import java.util.List;

/**
 * Something in a database that keeps a capture from being right.
 *
 * @param feeds those that it concerns
 * @param text the cause, and on a line of its own the statement or key that mends it
 */
record CaptureProblem(Kind kind, List<Feed> feeds, String text) {
    enum Kind {
        /** The log cannot be read, but nothing in it is lost. */
        SETUP,
        /** The server takes no heartbeat. That passes in a failover, so a running pipeline waits. */
        READ_ONLY,
        /** The log can be read, but no snapshot of these feeds can be taken. */
        SNAPSHOT,
        /** The rows of these feeds cannot be followed. */
        ROWS,
        /** The log leaves changes of these feeds out, and will show no trace of that once it is mended. */
        OMISSION
    }
}
