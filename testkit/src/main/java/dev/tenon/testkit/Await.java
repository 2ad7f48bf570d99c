package dev.tenon.testkit;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for another process. The limits are generous: they catch a hang and measure nothing. */
public final class Await {
    public static final Duration LIMIT = Duration.ofMinutes(2);
    private static final Duration PAUSE = Duration.ofMillis(20);

    private Await() {}

    public static void until(String what, BooleanSupplier condition) {
        until(what, PAUSE, condition);
    }

    public static void until(String what, Duration pause, BooleanSupplier condition) {
        long started = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - started > LIMIT.toNanos()) {
                throw new AssertionError("waited %d s in vain until %s".formatted(LIMIT.toSeconds(), what));
            }
            LockSupport.parkNanos(pause.toNanos());
        }
    }
}
