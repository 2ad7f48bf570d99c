package dev.tenon.core.plan;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;

/**
 * A node's event-time columns, by their indexes: how far each can trail the watermark, and how far apart two can be.
 *
 * <p>A lag means that once the node has been advanced to the watermark W, no row leaves it with a time before {@code W
 * - lag}. Take {@code b.ts - a.ts} in [2, 30]. A row of {@code a} is kept until W passes {@code a.ts + 30}, and can
 * come out until then, so {@code a.ts} lags by 30. A row of {@code b} is gone once W passes {@code b.ts - 2}, so {@code
 * b.ts} does not lag.
 */
public final class EventTimes {
    /** Describes a node with no event-time column, whose rows can be of any age. */
    public static final EventTimes NONE = new EventTimes();

    private record Pair(int later, int earlier) {}

    private final Map<Integer, Long> lags = new HashMap<>();
    private final Map<Pair, Long> distances = new HashMap<>();

    private EventTimes() {}

    static EventTimes of(int column) {
        EventTimes times = new EventTimes();
        times.lags.put(column, 0L);
        return times;
    }

    public boolean isEmpty() {
        return lags.isEmpty();
    }

    public long lagMicros(int column) {
        return requireNonNull(lags.get(column));
    }

    /** The most that {@code later - earlier} can be, in a row where neither is NULL. */
    public long distanceMicros(int later, int earlier) {
        return later == earlier ? 0 : requireNonNull(distances.get(new Pair(later, earlier)));
    }

    /** Returns the times after a node that keeps each row until the watermark passes its anchor plus {@code micros}. */
    EventTimes held(int anchor, long micros) {
        EventTimes after = new EventTimes();
        after.distances.putAll(distances);
        lags.forEach((column, lag) -> after.lags.put(column, Math.max(lag, micros + distanceMicros(anchor, column))));
        return after;
    }

    /**
     * Combines these times with those of a join's right side, whose columns start at {@code offset}. The right anchor
     * minus this side's anchor lies within {@code bound}.
     */
    EventTimes beside(int anchor, EventTimes right, int rightAnchor, int offset, TimeBound bound) {
        EventTimes both = new EventTimes();
        both.lags.putAll(lags);
        both.distances.putAll(distances);
        right.distances.forEach(
                (pair, micros) -> both.distances.put(new Pair(offset + pair.later(), offset + pair.earlier()), micros));
        right.lags.forEach((other, lag) -> {
            both.lags.put(offset + other, lag);
            for (int own : lags.keySet()) {
                both.distances.put(
                        new Pair(offset + other, own),
                        right.distanceMicros(other, rightAnchor) + bound.highMicros() + distanceMicros(anchor, own));
                both.distances.put(
                        new Pair(own, offset + other),
                        distanceMicros(own, anchor) - bound.lowMicros() + right.distanceMicros(rightAnchor, other));
            }
        });
        return both;
    }
}
