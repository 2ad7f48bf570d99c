package dev.tenon.sql.query;

import dev.tenon.core.expr.Unit;
import java.util.OptionalLong;

/** What is known of the right time less a left time, in microseconds. Either end may be open. */
record TimeRange(OptionalLong low, OptionalLong high) {
    static final TimeRange OPEN = new TimeRange(OptionalLong.empty(), OptionalLong.empty());

    /** About a thousand years. A wider bound is treated as unbounded. */
    static final long WIDEST_MICROS = 366_000 * Unit.DAY.micros();

    static TimeRange atLeast(long micros) {
        return Math.abs(micros) > WIDEST_MICROS ? OPEN : new TimeRange(OptionalLong.of(micros), OptionalLong.empty());
    }

    static TimeRange atMost(long micros) {
        return Math.abs(micros) > WIDEST_MICROS ? OPEN : new TimeRange(OptionalLong.empty(), OptionalLong.of(micros));
    }

    TimeRange and(TimeRange other) {
        return new TimeRange(
                low.isEmpty() || (other.low.isPresent() && other.low.getAsLong() > low.getAsLong()) ? other.low : low,
                high.isEmpty() || (other.high.isPresent() && other.high.getAsLong() < high.getAsLong())
                        ? other.high
                        : high);
    }

    /** The range of this difference plus another that lies in [least, most]. */
    TimeRange plus(long least, long most) {
        TimeRange above = low.isPresent() ? atLeast(low.getAsLong() + least) : OPEN;
        return above.and(high.isPresent() ? atMost(high.getAsLong() + most) : OPEN);
    }

    boolean isClosed() {
        return low.isPresent() && high.isPresent();
    }

    /** Returns the width, which is negative for an empty range. */
    long width() {
        return isClosed() ? high.getAsLong() - low.getAsLong() : Long.MAX_VALUE;
    }
}
