package dev.tenon.functions.serve;

import dev.tenon.state.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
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
        try {
            return clock.await(running(), WAIT_MICROS);
        } catch (TimeoutException slow) {
            return earlier();
        } catch (ExecutionException failed) {
            return false;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private synchronized CompletableFuture<Boolean> running() {
        if (latest.isDone()) {
            earlier = !latest.isCompletedExceptionally() && latest.getNow(false);
            latest = CompletableFuture.supplyAsync(check::getAsBoolean, threads);
        }
        return latest;
    }

    private synchronized boolean earlier() {
        return earlier;
    }
}
