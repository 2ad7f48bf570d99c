package dev.tenon.functions.serve;

import java.time.Duration;
import java.util.Optional;

/**
 * When a process ticks by itself.
 *
 * @param tickEvery empty where all ticks come from outside
 * @param byLease whether only the replica that holds a lease does
 * @param sleepsFor the time between the pings that wake it; empty unless it may be scaled to zero
 */
record TickSchedule(Optional<Duration> tickEvery, boolean byLease, Optional<Duration> sleepsFor) {
    /** The longest time between two ticks that is no sign of trouble. */
    Optional<Duration> longestGap() {
        return sleepsFor.or(() -> tickEvery);
    }
}
