package dev.tenon.state;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A source of wall-clock time. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nowMicros() {
            return System.currentTimeMillis() * 1000;
        }

        @Override
        public void sleep(long micros) {
            LockSupport.parkNanos(micros * 1000);
        }
    };

    long nowMicros();

    void sleep(long micros);

    /** Blocks until the future is done, for this long at most. */
    default <T> T await(CompletableFuture<T> future, long micros)
            throws ExecutionException, TimeoutException, InterruptedException {
        return future.get(micros, TimeUnit.MICROSECONDS);
    }

    /** Gives the future this value if it is not done in time, and returns it. */
    default <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, @Nullable T value, long micros) {
        return future.completeOnTimeout(value, micros, TimeUnit.MICROSECONDS);
    }
}
