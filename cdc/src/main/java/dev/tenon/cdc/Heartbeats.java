package dev.tenon.cdc;

import dev.tenon.core.time.Times;
import dev.tenon.state.Clock;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Writes a capture's heartbeats, and tells its own from those of other pipelines. Each has a higher number than the one
 * before, so one that comes back shows that the log has been read up to the moment at which it was written.
 */
final class Heartbeats {
    private static final long EVERY_MICROS = 500_000;
    private static final long CLOCK_EVERY_MICROS = 2_000_000;
    /** How far a change's time may be ahead of the database's clock and still be trusted. */
    private static final long AHEAD_MICROS = 1_000_000;

    private final DatabaseLog log;
    private final long first = ThreadLocalRandom.current().nextLong(1L << 40, 1L << 62);
    private long written = first;
    private long returned = first;
    private long nextHeartbeat;
    private long nextClock;
    private long clockAheadMicros;
    private long latestMicros = Times.BEGINNING;

    Heartbeats(DatabaseLog log) {
        this.log = log;
    }

    long writeHeartbeat() {
        log.writeHeartbeat(++written);
        long now = Clock.SYSTEM.nowMicros();
        nextHeartbeat = now + EVERY_MICROS;
        if (now >= nextClock) {
            nextClock = now + CLOCK_EVERY_MICROS;
            clockAheadMicros = log.nowMicros() - now;
        }
        return written;
    }

    void writeIfDue() {
        if (Clock.SYSTEM.nowMicros() >= nextHeartbeat) {
            writeHeartbeat();
        }
    }

    boolean isOwn(long number) {
        return number > first && number <= written;
    }

    void received(long number) {
        if (isOwn(number)) {
            returned = Math.max(returned, number);
        }
    }

    boolean hasReturned(long number) {
        return returned >= number;
    }

    /** Records that all further changes were made after this time. */
    void passed(long timeMicros) {
        latestMicros = Math.max(latestMicros, timeMicros);
    }

    /**
     * Returns the time to use for a change. A session can set its own clock, and a time in the future would hold back
     * every later version of its key and drag the watermark forward. Such a change gets the latest earlier time.
     */
    long trustedTime(long timeMicros) {
        long now = Clock.SYSTEM.nowMicros() + clockAheadMicros;
        if (timeMicros > now + AHEAD_MICROS) {
            return latestMicros == Times.BEGINNING ? now : latestMicros;
        }
        passed(timeMicros);
        return timeMicros;
    }
}
