package dev.tenon.engine;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.measure.Report;
import dev.tenon.engine.measure.Trend;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.state.header.Alarms;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one pipeline in one process. It is thread-safe, owns no thread, and holds nothing that the store does not. Any
 * method may throw, or fail its future with, a {@code Refusal}; all but {@link #submit} block.
 */
public interface Engine {
    Pipeline pipeline();

    /**
     * Checks that the stored state fits the pipeline, and creates it if there is none. The other methods do this when
     * needed.
     */
    default void open() {
        open(feed -> null);
    }

    /**
     * Opens the state like {@link #open}, for a process that runs the pipeline. It also stores each table's origin. If
     * an origin has changed, rows wait for a new snapshot of that table.
     */
    void open(Function<Feed, @Nullable From> origins);

    /**
     * Commits the inputs, in their order, and starts to send their output. After a refusal some may be committed;
     * giving them all again is safe.
     *
     * @return completes, never exceptionally, once the sink has answered; what it did not take stays in the outbox
     */
    CompletableFuture<Void> ingest(List<Input> inputs);

    /**
     * Like {@link #ingest}, but on the engine's executor, where calls made at the same time share a commit. Completes
     * once the inputs are committed and the sink has answered or has had a second to.
     */
    CompletableFuture<Void> submit(List<Input> inputs);

    /** Records inputs whose sender was told to retry, so that the retries will not be late. It does not block. */
    default void refusedBeforeOpening(List<Input> inputs) {}

    /** Advances the watermark, emits and evicts what is due, and drains the outbox.
     *
     * @throws Refusal if the sink has not accepted everything within the time limit; progress is kept
     */
    void tick(Duration timeLimit);

    /**
     * Runs a tick that no caller waits for. With shards, it may be skipped while other replicas or a source reader are
     * ticking.
     */
    default void tickOnTimer(Duration timeLimit) {
        tick(timeLimit);
    }

    /**
     * Returns the state version at which the pipeline is idle, or empty if it is not idle. A tick has nothing to do
     * while the state keeps that version, which a caller with many pipelines can check for all at once with
     * {@link Stores#stateVersions}. It does not block.
     */
    default OptionalLong idleVersion() {
        return OptionalLong.empty();
    }

    /**
     * Returns when a tick will next have work. It uses the state that this replica last saw, so call it after a tick.
     *
     * @param pingPeriod how often something wakes the pipeline in any case
     */
    WakeSchedule wakeSchedule(Duration pingPeriod);

    /** Commits a change to the stored alarms. The change may be run more than once. */
    <T> T changeAlarms(Function<Alarms, T> change);

    /**
     * Has each tick ask how much of a feed is unread. Every replica that ticks must watch a feed that has a backlog.
     */
    void watch(Feed feed, Backlog backlog);

    /** Registers a listener that runs whenever this process has committed inputs. The listener must not block. */
    default void afterIngest(Runnable listener) {}

    /** Returns a new epoch of the named lease, which is not held yet. */
    Lease lease(String name);

    Status status();

    /** Like {@link #status}, but may lack what other replicas have committed since this one last did. */
    default Status lastStatus() {
        return status();
    }

    /**
     * Returns the status together with all other measurements. It reads more than the header, and its cost is metered
     * as a read.
     */
    Report report();

    /** Returns the totals of the last half hour, oldest first. Its cost is metered as a read. */
    List<Trend.Point> trend();

    /** Runs a function that only reads the store, and meters its cost as a read. */
    <T> T read(Function<Store, T> reader);
}
