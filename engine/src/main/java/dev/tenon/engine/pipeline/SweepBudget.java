package dev.tenon.engine.pipeline;

import dev.tenon.state.Clock;

/**
 * Sizes a tick's commits while requests are coming. One long sweep would hold the state, and its burst of output the
 * sink's connections, with the requests' own results queued behind.
 */
public final class SweepBudget {
    private static final long BUSY_FOR_MICROS = 20_000;
    private static final int FIRST_ROWS = 256;
    /** So that much that is due, or a slow sink, makes a tick only a little longer. */
    private static final long DOUBLE_EVERY_MICROS = 80_000;

    private static final int MOST_DOUBLINGS = 16;

    private final Clock clock;
    private volatile long busyUntil = Long.MIN_VALUE;

    public SweepBudget(Clock clock) {
        this.clock = clock;
    }

    public void requestCame() {
        busyUntil = clock.nowMicros() + BUSY_FOR_MICROS;
    }

    /** How many rows the next commit of a tick that began at this time should sweep, at most. */
    int rows(long beganMicros) {
        long now = clock.nowMicros();
        long doublings = Math.max(0, now - beganMicros) / DOUBLE_EVERY_MICROS;
        return now < busyUntil ? FIRST_ROWS << Math.min(MOST_DOUBLINGS, doublings) : Integer.MAX_VALUE;
    }
}
