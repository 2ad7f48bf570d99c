package dev.tenon.functions.run;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.run.Driver;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.wiring.Workers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The sole right to take a pipeline's input, for as long as one run lasts. */
final class RunLease implements AutoCloseable {
    private static final Duration LENGTH = Duration.ofSeconds(6);
    private static final long RENEW_MILLIS = 1000;
    /** Long enough for the lease of a run that was killed to end. */
    private static final Duration WAIT = LENGTH.plusSeconds(2);

    private final Lease lease;
    private final ScheduledExecutorService renewer = Workers.timer("lease");
    private volatile boolean isHeld;
    private volatile boolean isLost;

    RunLease(Engine engine) {
        lease = engine.lease("run");
    }

    /** False if another run has it, and does not end within a few seconds. */
    boolean take(Driver driver) {
        long giveUpNanos = System.nanoTime() + WAIT.toNanos();
        driver.waitUntil(() -> {
            boolean isLastTry = System.nanoTime() - giveUpNanos >= 0;
            isHeld = lease.hold(LENGTH);
            return isHeld || isLastTry;
        });
        if (isHeld) {
            Future<?> unused =
                    renewer.scheduleWithFixedDelay(this::renew, RENEW_MILLIS, RENEW_MILLIS, TimeUnit.MILLISECONDS);
        }
        return isHeld;
    }

    private synchronized void renew() {
        try {
            isLost |= isHeld && !lease.hold(LENGTH);
        } catch (Refusal refusal) {
            // Nothing can be committed meanwhile, and each commit checks the lease.
        }
    }

    void check() {
        if (isLost) {
            throw lost();
        }
    }

    Map<String, String> notes() {
        return lease.notes();
    }

    CompletableFuture<Void> commit(List<Input> inputs, Map<String, String> notes) {
        try {
            return lease.ingest(inputs, notes);
        } catch (Lease.Lost lost) {
            throw lost();
        }
    }

    private static Failure lost() {
        return Failure.failed("another run has taken over while this one stalled, or the state was dropped"
                + "\n  a run that has taken over goes on from where this one was");
    }

    @Override
    public synchronized void close() {
        renewer.shutdown();
        try {
            if (isHeld) {
                isHeld = false;
                lease.release();
            }
        } catch (Refusal outOfReach) {
            // It runs out by itself.
        }
    }
}
