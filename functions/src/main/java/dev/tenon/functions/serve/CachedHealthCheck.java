package dev.tenon.functions.serve;

import dev.tenon.state.Clock;
import dev.tenon.tools.wiring.Workers;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Answers a probe within the 100 ms that Knative's queue-proxy gives it, however long the check itself takes. */
final class CachedHealthCheck {
    private static final long WAIT_MICROS = TimeUnit.MILLISECONDS.toMicros(30);

    private final BooleanSupplier check;
    private final Executor threads;
    private final Clock clock;
    private CompletableFuture<Boolean> latest = CompletableFuture.completedFuture(true);
    private boolean earlier = true;

    /** Starts from a passing result, so the check must have just passed. */
    CachedHealthCheck(BooleanSupplier check, Executor threads, Clock clock) {
        this.check = check;
        this.threads = threads;
        this.clock = clock;
    }

    /** Returns the outcome of a new check if it finishes quickly, and otherwise that of the previous one. */
    boolean passes() {
        return Workers.await(clock, running(), WAIT_MICROS).orElseGet(this::earlier);
    }

    private synchronized CompletableFuture<Boolean> running() {
        if (latest.isDone()) {
            earlier = latest.join();
            latest = CompletableFuture.supplyAsync(check::getAsBoolean, threads).exceptionally(failed -> false);
        }
        return latest;
    }

    private synchronized boolean earlier() {
        return earlier;
    }
}
