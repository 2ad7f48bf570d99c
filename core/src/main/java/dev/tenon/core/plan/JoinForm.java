package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a join treats time. A time is named by its index in the rows of its own side. */
public sealed interface JoinForm {
    /** A join of two streams by their event times. */
    sealed interface Timed extends JoinForm {
        int leftTime();

        int rightTime();

        /** Returns the range of the right time minus the left time in a matching pair. */
        TimeBound bound();

        default int time(Side side) {
            return side == Side.LEFT ? leftTime() : rightTime();
        }
    }

    /** Partners' times differ by a bounded amount. */
    record Interval(int leftTime, int rightTime, TimeBound bound) implements Timed {}

    /** Partners' times lie in one window; windows are aligned to the epoch. */
    record Window(int leftTime, int rightTime, long sizeMicros) implements Timed {
        @Override
        public TimeBound bound() {
            return new TimeBound(1 - sizeMicros, sizeMicros - 1);
        }
    }

    /** A join with no time bound, which keeps rows for a span of wall-clock time. */
    record Retention(long keepMicros) implements JoinForm {}

    /** A join of a stream with a table. */
    sealed interface WithTable extends JoinForm {
        /**
         * Returns the left-side expressions for the table's key, in the key's order and types. Returns null if the ON
         * clause does not fix the whole key; the table is then indexed by the join key.
         */
        @Nullable
        List<Expr> tableKey();
    }

    /** A join with the table's current rows. */
    record Lookup(@Nullable List<Expr> tableKey) implements WithTable {}

    /** A join with the table as it was at the left row's time. */
    record Temporal(int leftTime, List<Expr> tableKey) implements WithTable {}
}
