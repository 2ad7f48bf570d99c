package dev.tenon.join.plan;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What the joins so far say about the time columns of a chain's rows: how far each can trail the watermark, and how far
 * apart two can be. A column is named by its slot.
 *
 * <p>Take {@code b.ts - a.ts} in [2, 30]. A row of {@code a} is kept until the watermark W passes {@code a.ts + 30}, and
 * can come out until then, so {@code a.ts} lags by 30. A row of {@code b} is gone once W passes {@code b.ts - 2}, so
 * {@code b.ts} does not lag.
 */
public final class ChainTimes {
    private record Pair(int later, int earlier) {}

    private final Map<Integer, Long> lags = new LinkedHashMap<>();
    private final Map<Pair, Long> distances = new HashMap<>();

    public ChainTimes(int firstTimeSlot) {
        lags.put(firstTimeSlot, 0L);
    }

    public long lagMicros(int slot) {
        return requireNonNull(lags.get(slot));
    }

    /** The most that {@code later - earlier} can be, in a row where neither is NULL. */
    public long distanceMicros(int later, int earlier) {
        return later == earlier ? 0 : requireNonNull(distances.get(new Pair(later, earlier)));
    }

    /** Adds a join whose right time, less the anchor, lies in the bound. */
    public void join(int anchor, int rightSlot, TimeBound bound) {
        for (int slot : lags.keySet()) {
            distances.put(new Pair(rightSlot, slot), bound.highMicros() + distanceMicros(anchor, slot));
            distances.put(new Pair(slot, rightSlot), distanceMicros(slot, anchor) - bound.lowMicros());
        }
        long rightLag = Math.max(0, lagMicros(anchor) - bound.lowMicros());
        hold(anchor, bound.highMicros());
        lags.put(rightSlot, rightLag);
    }

    /** Adds a join of rows that share a window. */
    public void joinInWindow(int anchor, int rightSlot, long sizeMicros) {
        join(anchor, rightSlot, new TimeBound(1 - sizeMicros, sizeMicros - 1));
    }

    /** Adds a step that keeps each row until the watermark passes its anchor plus this span. */
    public void hold(int anchor, long micros) {
        for (Map.Entry<Integer, Long> lag : lags.entrySet()) {
            lag.setValue(Math.max(lag.getValue(), micros + distanceMicros(anchor, lag.getKey())));
        }
    }
}
