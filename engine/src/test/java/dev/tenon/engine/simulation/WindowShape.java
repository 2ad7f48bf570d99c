package dev.tenon.engine.simulation;

import static dev.tenon.state.ManualClock.SECOND;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/**
 * The kind and the lengths of some windows, in the traffic's units.
 *
 * @param size also a session's gap
 */
record WindowShape(Function function, int step, int size, int offset) {
    /** More than all the steps of a query can move a time. */
    private static final int MARGIN_UNITS = 200;

    enum Function {
        TUMBLE,
        HOP,
        CUMULATE,
        SESSION
    }

    static WindowShape draw(Dice dice) {
        Function function = dice.pick(List.of(Function.values()));
        int step = function == Function.TUMBLE ? dice.oneOf(1, 2, 3, 6, 12, 24) : dice.oneOf(1, 2, 3, 4, 6);
        int size = switch (function) {
            case TUMBLE -> step;
            case HOP -> dice.percent(50) ? step * dice.between(2, 3) : dice.between(2, 3 * step);
            case CUMULATE -> step * dice.oneOf(2, 4);
            case SESSION -> dice.between(1, 4);
        };
        return new WindowShape(function, step, size, function != Function.SESSION && dice.percent(20) ? 1 : 0);
    }

    boolean isSession() {
        return function == Function.SESSION;
    }

    /** Lists the fixed windows for DuckDB, as a table of ws and we. */
    String listed(Workload.Traffic traffic, ZoneId zone) {
        long unit = traffic.unitMicros();
        int period = function == Function.CUMULATE ? size : step;
        long first = (traffic.firstMicros() / unit - MARGIN_UNITS) / period * period + offset;
        List<Long> starts = new ArrayList<>();
        List<Long> ends = new ArrayList<>();
        for (long start = first; start < first + traffic.units() + 2 * MARGIN_UNITS; start += period) {
            for (int length = function == Function.CUMULATE ? step : size; length <= size; length += step) {
                starts.add(instantOf(start * unit, traffic, zone));
                ends.add(instantOf((start + length) * unit, traffic, zone));
            }
        }
        return "(SELECT unnest('%s'::BIGINT[]) AS ws, unnest('%s'::BIGINT[]) AS we)".formatted(starts, ends);
    }

    /** Returns the first moment at which a zone's clocks show a time or a later one. */
    private long instantOf(long shown, Workload.Traffic traffic, ZoneId zone) {
        if (zone == null) {
            return shown;
        } else if (step == 1) {
            // These windows keep their length when the clocks change by an hour.
            return shown - offsetMicros(zone, traffic.firstMicros());
        }
        long instant = shown - 6 * 3600 * SECOND;
        while (instant + offsetMicros(zone, instant) < shown) {
            instant += 1800 * SECOND;
        }
        return instant;
    }

    private static long offsetMicros(ZoneId zone, long micros) {
        ZoneOffset offset = zone.getRules().getOffset(Instant.ofEpochSecond(micros / SECOND));
        return offset.getTotalSeconds() * SECOND;
    }
}
