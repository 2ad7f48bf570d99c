package dev.tenon.engine.run;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which split is read next: the one that has reached the least event time, since it holds the watermark back.
 * What a join keeps then follows its time bound, and not the size of the backlog. Splits at the same time are read
 * round-robin.
 */
public final class WatermarkAlignment<S extends WatermarkAlignment.Aligned> {
    /** A file, a partition or a table. */
    public interface Aligned {
        /** The event time that it has reached. It changes only when the split is read. */
        long positionMicros();

        /** False if its rows have no time. It then holds no other split back. */
        default boolean isTimed() {
            return true;
        }

        /** Whether it has a record at hand. */
        default boolean isReady() {
            return true;
        }
    }

    private final long maxDriftMicros;
    private List<S> splits = List.of();
    /** Positions are kept in an array, since all are compared for each record. */
    private long[] positions = {};

    private boolean[] timed = {};
    private int cursor;
    private int chosen = -1;

    /** Others may be read {@code maxDriftMicros} ahead while the split furthest behind has nothing ready. */
    public WatermarkAlignment(long maxDriftMicros) {
        this.maxDriftMicros = maxDriftMicros;
    }

    /** Goes on with these splits, from the positions that they have now. */
    public void replaceAll(List<S> others) {
        splits = List.copyOf(others);
        positions = splits.stream().mapToLong(Aligned::positionMicros).toArray();
        timed = new boolean[splits.size()];
        for (int index = 0; index < timed.length; index++) {
            timed[index] = splits.get(index).isTimed();
        }
        chosen = -1;
    }

    /** Null if no split may be read at present. */
    public @Nullable S next() {
        if (chosen >= 0) {
            positions[chosen] = splits.get(chosen).positionMicros();
        }
        long least = Long.MAX_VALUE;
        for (int index = 0; index < splits.size(); index++) {
            least = timed[index] ? Math.min(least, positions[index]) : least;
        }
        chosen = nextReady(least);
        if (chosen < 0 && maxDriftMicros > 0) {
            chosen = nextReady(
                    maxDriftMicros == Long.MAX_VALUE
                            ? Long.MAX_VALUE
                            : AlignedInputs.saturatedSum(least, maxDriftMicros));
        }
        return chosen < 0 ? null : splits.get(chosen);
    }

    private int nextReady(long limitMicros) {
        for (int tried = 0; tried < splits.size(); tried++) {
            cursor = cursor + 1 < splits.size() ? cursor + 1 : 0;
            if ((!timed[cursor] || positions[cursor] <= limitMicros)
                    && splits.get(cursor).isReady()) {
                return cursor;
            }
        }
        return -1;
    }
}
