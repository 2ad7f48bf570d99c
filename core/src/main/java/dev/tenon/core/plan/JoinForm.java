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

        /** What the right time less the left can be, in a pair that matches. */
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

    /** No bound: rows are kept for a span of wall-clock time. */
    record Retention(long keepMicros) implements JoinForm {}

    /** A join of a stream with a table. */
    sealed interface WithTable extends JoinForm {
        /**
         * Where the ON fixes the table's whole key: its values, from the left side, in the key's order and types.
         * Otherwise null, and the table is indexed by the join's key.
         */
        @Nullable
        List<Expr> tableKey();
    }

    /** A table as it stands. */
    record Lookup(@Nullable List<Expr> tableKey) implements WithTable {}

    /** A table as it was at a time of the left side. */
    record Temporal(int leftTime, List<Expr> tableKey) implements WithTable {}
}
