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
 * One replica's part in coordinating a pipeline: while it holds the lease it ticks, and arranges for the next pod. Ticks
 * may overlap safely, so the lease only saves work.
 */
final class PipelineCoordinator implements AutoCloseable {
    private static final long RENEW_MICROS = 1_500_000;

    /** Besides two periods of the timer. It is how long ticks stop when the holder dies. */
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
    private volatile boolean isOnDuty;
    private volatile boolean isClosed;

    /** The waker is empty for a process that is never scaled to zero. */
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

    /** For a timer. It does not block, and does nothing while the last step is under way. */
    void step(Supplier<CompletableFuture<Void>> tick) {
        if (isBusy.compareAndSet(false, true)) {
            CompletableFuture<Void> unused = CompletableFuture.supplyAsync(this::holds, workers)
                    .thenCompose(
                            holds -> holds ? lookAheadAfter(tick.get()) : CompletableFuture.<Void>completedFuture(null))
                    .whenCompleteAsync((done, thrown) -> failed(thrown), workers)
                    .whenComplete((done, thrown) -> isBusy.set(false));
        }
    }

    private CompletableFuture<Void> lookAheadAfter(CompletableFuture<Void> tick) {
        return tick.thenRunAsync(this::lookAhead, workers);
    }

    private void lookAhead() {
        wakeUps.ifPresent(WakeUpScheduler::step);
        if (marks.wasTurnedAway(engine)) {
            // A Service's first revision may lack what its SinkBinding gives the second, and its pod lingers.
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
        // A term that another replica has ended cannot be renewed.
        lease = lease != null ? lease : engine.lease(Lease.COORDINATOR);
        try {
            held = lease.hold(leaseLength) ? lease : null;
            heldAt = now;
            isOnDuty = held != null;
        } catch (Refusal refusal) {
            // The tick will meet the same trouble, and report it.
            isOnDuty = true;
        }
        return isOnDuty;
    }

    /** After a failure work is left, or nobody can tell, so the pod stays. */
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

    /** Frees the lease at once, for the replica that goes on. */
    @Override
    public void close() {
        isClosed = true;
        try {
            release();
            if (isOnDuty) {
                wakeUps.ifPresent(WakeUpScheduler::handOver);
            }
        } catch (Refusal outOfReach) {
            // The lease runs out by itself, and the next event or ping starts a pod.
        }
    }
}
