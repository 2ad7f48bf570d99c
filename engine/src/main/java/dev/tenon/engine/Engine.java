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
 * One pipeline in one process. It is thread-safe, owns no thread, and holds nothing that the store does not. Any method
 * may throw, or fail its future with, a {@code Refusal}; all but {@link #submit} block.
 */
public interface Engine {
    Pipeline pipeline();

    /** Checks that the stored state fits the pipeline, and creates it if there is none. The others do this if need be. */
    default void open() {
        open(feed -> null);
    }

    /**
     * Like {@link #open}, for a process that runs the pipeline. It stores what each table is read from, and has rows
     * wait for a new snapshot of one that was read from elsewhere.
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

    /** Hears of inputs whose sender was told to send them again, so that they will not be late. It does not block. */
    default void refusedBeforeOpening(List<Input> inputs) {}

    /** Advances the watermark, emits and evicts what is due, and drains the outbox.
     *
     * @throws Refusal if the sink has not accepted everything within the time limit; progress is kept
     */
    void tick(Duration timeLimit);

    /** A tick that nobody waits for. With shards, it may be left out while other replicas or a reader are ticking. */
    default void tickOnTimer(Duration timeLimit) {
        tick(timeLimit);
    }

    /**
     * The state version that the last tick found, if it had nothing to do, and a tick now would have nothing either unless the
     * state has another. It does not block. Those who tick many pipelines ask {@link Stores#stateVersions} for all at once.
     */
    default OptionalLong idleVersion() {
        return OptionalLong.empty();
    }

    /**
     * When a tick will next have work. It goes by what this replica last saw, so ask after a tick.
     *
     * @param pingPeriod how often something wakes the pipeline in any case
     */
    WakeSchedule wakeSchedule(Duration pingPeriod);

    /** Commits a change to the stored alarms. The change may be run more than once. */
    <T> T changeAlarms(Function<Alarms, T> change);

    /** Has each tick ask how much of a feed is unread. Every replica that ticks must watch a feed that has a backlog. */
    void watch(Feed feed, Backlog backlog);

    /** Has a listener told whenever this process has committed inputs. It must not block. */
    default void afterIngest(Runnable listener) {}

    /** A new epoch of the named lease, not yet held. */
    Lease lease(String name);

    Status status();

    /** Like {@link #status}, but may lack what other replicas have committed since this one last did. */
    default Status lastStatus() {
        return status();
    }

    /** The status, with all else that is measured. It reads more than the header, and counts as a read. */
    Report report();

    /** The totals of the last half hour, oldest first. It counts as a read. */
    List<Trend.Point> trend();

    /** Runs a reader that writes nothing to the store, and counts what it takes as a read. */
    <T> T read(Function<Store, T> reader);
}
