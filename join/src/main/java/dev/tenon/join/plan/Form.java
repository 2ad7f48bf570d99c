package dev.tenon.join.plan;

import dev.tenon.join.expr.Expr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a join treats time.
 *
 * <p>A lag says how far a time slot of the left side can trail the watermark W: once the earlier joins have been swept
 * up to W, no row reaches this join with that slot before {@code W - lag}. The right side never lags.
 */
public sealed interface Form {
    /** Partners' times differ by a bounded amount. */
    record Interval(int leftTimeSlot, int rightTimeSlot, TimeBound bound, long leftLagMicros) implements Form {}

    /** Partners' times lie in one window; windows are aligned to the epoch. */
    record Window(int leftTimeSlot, int rightTimeSlot, long sizeMicros, long leftLagMicros) implements Form {}

    /** No bound: rows are kept for a span of wall-clock time. */
    record Retention(long keepMicros) implements Form {}

    /**
     * A table as it stands.
     *
     * @param tableKey where the ON fixes the table's whole key: its values, from the left side, in the key's order and
     *     types. Otherwise null, and the table is indexed by the join's key.
     */
    record Lookup(@Nullable List<Expr> tableKey) implements Form {}

    /** A table as it was at the time in a slot of the left side; {@code tableKey} is as in {@link Lookup}. */
    record Temporal(int leftTimeSlot, List<Expr> tableKey, long leftLagMicros) implements Form {}
}
