package dev.tenon.blackbox.chaos;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** What sets {@code make chaos} apart from the short form in {@code make test}. */
final class Form {
    static final boolean IS_LONG = Boolean.getBoolean("chaos.long");
    static final long SEED = Long.getLong("chaos.seed", 1);
    static final int ORDERS_A_ROUND = IS_LONG ? 60 : 10;

    private Form() {}

    /** Inflicts a fault once, or in the long form three times. */
    static void repeat(Runnable fault) {
        for (int left = IS_LONG ? 3 : 1; left > 0; left--) {
            fault.run();
        }
    }

    /** Lets a fault last, in the long form. In the short form it ends as soon as it has been felt. */
    static void endure(Duration length) {
        if (IS_LONG) {
            pause(length);
        }
    }

    static void pause(Duration length) {
        long end = System.nanoTime() + length.toNanos();
        for (long left = length.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }
}
