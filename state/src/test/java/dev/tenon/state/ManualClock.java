package dev.tenon.state;

import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that the test owns. It starts far in the future, so that no TTL runs out on a real Redis. */
public final class ManualClock implements Clock {
    public static final long SECOND = 1_000_000;
    public static final long START = Instant.parse("2100-01-01T00:00:00Z").getEpochSecond() * SECOND;

    private final AtomicLong now = new AtomicLong(START);

    @Override
    public long nowMicros() {
        return now.get();
    }

    @Override
    public void sleep(long micros) {
        now.addAndGet(micros);
    }
}
