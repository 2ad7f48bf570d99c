package dev.tenon.engine;

import dev.tenon.core.spec.Feed;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * One epoch of the sole right to read something, such as a database's log, and the checkpoints that say how far it has been
 * read. Each commit checks that the lease is still held, so a holder that has been replaced can change nothing. Calls
 * block, are thread-safe, and may throw a {@code Refusal}.
 */
public interface Lease {
    /** The name of the lease by which replicas take turns at ticking. No other lease's name has a space. */
    String COORDINATOR = "the coordinator";
    /**
     * Takes the lease if it is free or has run out, or renews it. False if another holds it; once another has held it,
     * this epoch is over for good.
     */
    boolean hold(Duration length);

    /** Frees the lease, if it is held. */
    void release();

    /** The checkpoints that this and earlier holders have committed. */
    Map<String, String> checkpoint();

    /**
     * Like {@link Engine#ingest}; the checkpoints are committed with the last of the inputs, in place of those of their names.
     *
     * @throws Lost if the lease is not held
     */
    CompletableFuture<Void> ingest(List<Input> inputs, Map<String, String> checkpoint);

    /** Has the status show how many bytes of log a replication slot keeps for these feeds. */
    void reportSlotLag(List<Feed> feeds, long bytes);

    /** Another holds the lease now, or the state was started afresh. */
    final class Lost extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Lost() {
            super("another replica has taken over", null, false, false);
        }
    }
}
