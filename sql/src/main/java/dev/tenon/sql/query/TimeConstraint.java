package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.expr.Unit;
import dev.tenon.core.plan.Side;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A comparison, read as a limit on a time column of the right side minus one of the left side.
 *
 * @param exact whether the range is equivalent to the comparison; with months, it only encloses it
 */
record TimeConstraint(Slot left, Slot right, TimeRange range, boolean exact) {
    /** Reads a conjunct as a time constraint, or returns null. {@code sideOf} gives null for a column that is no time. */
    static @Nullable TimeConstraint of(Expr conjunct, Function<Slot, @Nullable Side> sideOf) {
        if (!(conjunct instanceof Call call)) {
            return null;
        }
        Op op = call.op();
        List<Expr> sides = call.arguments();
        if (op == Op.NOT && sides.get(0) instanceof Call negated && isOrdering(negated.op())) {
            op = opposite(negated.op());
            sides = negated.arguments();
        }
        try {
            if (op == Op.EQUAL || op == Op.NULL_SAFE_EQUAL) {
                // A source's time is never NULL, so <=> says what = does.
                return both(
                        atMost(sides.get(0), 1, sides.get(1), false, sideOf),
                        atMost(sides.get(1), 1, sides.get(0), false, sideOf));
            }
            if (!isOrdering(op)) {
                return null;
            }
            boolean strict = op == Op.LESS || op == Op.GREATER;
            Expr lesser = sides.get(op == Op.LESS || op == Op.AT_MOST ? 0 : 1);
            Expr greater = sides.get(op == Op.LESS || op == Op.AT_MOST ? 1 : 0);
            if (lesser instanceof Call abs && abs.op() == Op.ABS) {
                Expr gap = abs.arguments().get(0);
                return both(atMost(gap, 1, greater, strict, sideOf), atMost(gap, -1, greater, strict, sideOf));
            }
            return atMost(lesser, 1, greater, strict, sideOf);
        } catch (ArithmeticException e) {
            // Too wide to be a bound: it stays a plain condition.
            return null;
        }
    }

    private static boolean isOrdering(Op op) {
        return op == Op.LESS || op == Op.AT_MOST || op == Op.GREATER || op == Op.AT_LEAST;
    }

    private static Op opposite(Op op) {
        if (op == Op.LESS || op == Op.AT_MOST) {
            return op == Op.LESS ? Op.AT_LEAST : Op.GREATER;
        }
        return op == Op.GREATER ? Op.AT_MOST : Op.LESS;
    }

    private static @Nullable TimeConstraint both(@Nullable TimeConstraint one, @Nullable TimeConstraint other) {
        return one == null || other == null || !one.left.equals(other.left) || !one.right.equals(other.right)
                ? null
                : new TimeConstraint(one.left, one.right, one.range.and(other.range), one.exact && other.exact);
    }

    /** Reads {@code sign * lesser <= greater} by moving every term to the left. */
    private static @Nullable TimeConstraint atMost(
            Expr lesser, int sign, Expr greater, boolean strict, Function<Slot, @Nullable Side> sideOf) {
        Sum sum = new Sum();
        if (!sum.add(lesser, sign) || !sum.add(greater, -1) || sum.times.size() != 2) {
            return null;
        }
        Map<Side, Slot> bySide = new EnumMap<>(Side.class);
        for (Slot time : sum.times.keySet()) {
            Side side = sideOf.apply(time);
            if (side != null) {
                bySide.put(side, time);
            }
        }
        Slot left = bySide.get(Side.LEFT);
        Slot right = bySide.get(Side.RIGHT);
        if (left == null || right == null) {
            return null;
        }
        int rightSign = sum.times.getOrDefault(right, 0);
        if (Math.abs(rightSign) != 1 || sum.times.getOrDefault(left, 0) != -rightSign) {
            return null;
        }
        long limit = Math.subtractExact(strict ? -1 : 0, sum.leastMicros);
        if (Math.absExact(limit) > TimeRange.WIDEST_MICROS) {
            return null;
        }
        return new TimeConstraint(
                left, right, rightSign > 0 ? TimeRange.atMost(limit) : TimeRange.atLeast(-limit), sum.exact);
    }

    /** Columns, each with a factor, plus a constant. */
    private static final class Sum {
        private final Map<Slot, Integer> times = new HashMap<>();
        private long leastMicros;
        private boolean exact = true;

        /** Adds a term, or returns false if it is not a sum of columns and intervals. */
        boolean add(Expr term, int sign) {
            if (term instanceof Interval interval) {
                long months = Math.multiplyExact(interval.months(), sign);
                long monthsMicros = Math.multiplyExact(months, (months > 0 ? 28 : 31) * Unit.DAY.micros());
                leastMicros = Math.addExact(
                        leastMicros, Math.addExact(monthsMicros, Math.multiplyExact(interval.micros(), sign)));
                exact &= months == 0;
                return true;
            }
            if (term instanceof Slot slot) {
                times.put(slot, times.getOrDefault(slot, 0) + sign);
                return true;
            }
            if (!(term instanceof Call call)) {
                return false;
            }
            List<Expr> parts = call.arguments();
            if (call.op() == Op.PLUS || call.op() == Op.MINUS) {
                return add(parts.get(0), sign) && add(parts.get(1), call.op() == Op.PLUS ? sign : -sign);
            }
            return call.op() == Op.NEGATE && add(parts.get(0), -sign);
        }
    }
}
