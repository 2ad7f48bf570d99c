package dev.tenon.functions.serve;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Lease;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Coordinates one pipeline on one replica. While it holds the lease it ticks, and arranges for a pod to be running when
 * work is due. Ticks may overlap safely, so the lease only saves work.
 */
final class PipelineCoordinator implements AutoCloseable {
    private static final long RENEW_MICROS = 1_500_000;

    /** The lease lasts this long plus two timer periods, which is how long ticks stop when its holder dies. */
    private static final Duration LEASE = Duration.ofSeconds(3);

    private final Engine engine;
    private final Duration leaseLength;

    private final Optional<WakeUpScheduler> wakeUps;
    private final MarkEvents marks;
    private final Clock clock;
    private final Executor workers;
    private final AtomicBoolean isBusy = new AtomicBoolean();
    private volatile @Nullable Lease held;
    private volatile long heldAt;
    private volatile boolean isLeader;
    private volatile boolean isClosed;

    /** {@code wakeUps} is empty for a process that is never scaled to zero. */
    PipelineCoordinator(
            Engine engine,
            Duration period,
            Optional<WakeUpScheduler> wakeUps,
            MarkEvents marks,
            Clock clock,
            Executor workers) {
        this.engine = engine;
        this.leaseLength = LEASE.plus(period.multipliedBy(2));

        this.wakeUps = wakeUps;
        this.marks = marks;
        this.clock = clock;
        this.workers = workers;
    }

    /** Ticks, without blocking, if this replica holds the lease and the previous step has finished. */
    void step(Supplier<CompletableFuture<Void>> tick) {
        if (isBusy.compareAndSet(false, true)) {
            CompletableFuture<Void> unused = CompletableFuture.supplyAsync(this::holds, workers)
                    .thenCompose(holds -> holds
                            ? tick.get().thenRunAsync(this::scheduleWakeUp, workers)
                            : CompletableFuture.<Void>completedFuture(null))
                    .whenCompleteAsync((done, thrown) -> failed(thrown), workers)
                    .whenComplete((done, thrown) -> isBusy.set(false));
        }
    }

    private void scheduleWakeUp() {
        wakeUps.ifPresent(WakeUpScheduler::step);
        if (marks.wasDenied(engine)) {
            // Let another replica take over. A Service's first revision may lack what the SinkBinding gives the second,
            // and its pod stays up for a while.
            release();
        }
    }

    private boolean holds() {
        Lease lease = held;
        long now = clock.nowMicros();
        if (isClosed) {
            return false;
        } else if (lease != null && Math.abs(now - heldAt) < RENEW_MICROS) {
            return true;
        }
        // A lease epoch that another replica has ended cannot be renewed, so a new one is needed after a loss.
        lease = lease != null ? lease : engine.lease(Lease.COORDINATOR);
        try {
            held = lease.hold(leaseLength) ? lease : null;
            heldAt = now;
            isLeader = held != null;
        } catch (Refusal refusal) {
            // Tick anyway, since the tick will meet the same failure and report it.
            isLeader = true;
        }
        return isLeader;
    }

    /** Handles a failed tick. Work may be left, so the pod stays up unless the pipeline is paused or stopped. */
    private void failed(@Nullable Throwable thrown) {
        if (thrown == null) {
            return;
        }
        Refusal.Reason reason = Requests.causeOf(thrown) instanceof Refusal refusal ? refusal.reason() : null;
        if (reason == Refusal.Reason.PAUSED) {
            wakeUps.ifPresent(WakeUpScheduler::step);
        } else if (reason != Refusal.Reason.STOPPED) {
            wakeUps.ifPresent(own -> own.stayUp(reason != Refusal.Reason.STATE_UNREACHABLE));
        }
        if (reason == Refusal.Reason.SINK_BEHIND) {
            // A replica of another revision may have a sink that works.
            release();
        }
    }

    private void release() {
        Lease lease = held;
        held = null;
        if (lease != null) {
            lease.release();
        }
    }

    /** Releases the lease at once, so that another replica can take over. */
    @Override
    public void close() {
        isClosed = true;
        try {
            release();
            if (isLeader) {
                wakeUps.ifPresent(WakeUpScheduler::handOver);
            }
        } catch (Refusal outOfReach) {
            // The lease runs out by itself, and the next event or ping starts a pod.
        }
    }
}
