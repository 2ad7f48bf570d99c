package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.WindowAssign;
import dev.tenon.core.plan.WindowColumn;
import dev.tenon.core.time.FixedWindows;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Plans the value {@code TUMBLE(ts, size)}, which is also {@code window(ts, size)}, as the table function's {@code
 * window_start}. Groups, partitions and joins can then end by it.
 */
final class WindowValues {
    private WindowValues() {}

    /** Returns the rows with their windows, or null unless the value is the window of an event time. */
    static @Nullable WindowAssign assign(Node rows, Expr value) {
        if (value instanceof Call call
                && call.op() == Op.TUMBLE
                && call.arguments().get(0) instanceof Slot time
                && call.arguments().get(1) instanceof Interval size
                && size.micros() <= TimeRange.WIDEST_MICROS
                && rows.times().has(time.index())
                && !PaddedTimes.mayBePadded(rows, time.index())) {
            return new WindowAssign(
                    rows, time.index(), FixedWindows.hopping(size.micros(), size.micros(), 0, ZoneOffset.UTC));
        }
        return null;
    }

    /** Whether a value is an event time that is worked out from windows' bounds. */
    static boolean isComputedBound(Node rows, Expr value) {
        return value instanceof Call
                && rows.times().select(List.of(value)).has(0)
                && value.slots().allMatch(slot -> WindowColumn.of(rows, slot.index()) != null);
    }

    /** Returns the column that stands for the value. */
    static Slot startOf(WindowAssign windows) {
        return windows.columns().get(WindowColumn.START.index(WindowColumn.firstOf(windows)));
    }
}
