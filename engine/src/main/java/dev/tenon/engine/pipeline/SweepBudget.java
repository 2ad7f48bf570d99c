package dev.tenon.engine.pipeline;

import dev.tenon.state.Clock;

/**
 * Limits the size of a tick's commits while requests are arriving. One long sweep would block the state, and its burst
 * of output would occupy the sink's connections, so the requests' own results would queue behind it.
 */
public final class SweepBudget {
    private static final long BUSY_FOR_MICROS = 20_000;
    private static final int FIRST_ROWS = 256;
    /** The budget doubles this often, so that many due rows or a slow sink make a tick only a little longer. */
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
