package dev.tenon.state.header;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The last record that was read of a Kafka partition. If the log has another in its place, it was truncated and has
 * grown again. The leader epoch alone would not always show that: a restored cluster counts through the same epochs
 * again.
 *
 * @param nextOffset how far the partition was read; the offsets between the two had no record for a reader
 * @param leaderEpoch empty where the broker gives none
 */
public record LastRecord(long offset, long nextOffset, OptionalInt leaderEpoch, long timestampMillis) {
    public LastRecord readTo(long next) {
        return new LastRecord(offset, next, leaderEpoch, timestampMillis);
    }

    /** Returns whichever of the two has the greater next offset. */
    public static @Nullable LastRecord later(@Nullable LastRecord one, @Nullable LastRecord other) {
        return one == null || (other != null && other.nextOffset > one.nextOffset) ? other : one;
    }
}
