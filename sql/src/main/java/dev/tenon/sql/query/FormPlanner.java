package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.EventTimes;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.plan.TimeBound;
import dev.tenon.core.plan.WindowColumn;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Chooses the form of one join. */
final class FormPlanner {
    /** A join's form, and the conjuncts that it guarantees, which need no further test. */
    record Choice(JoinForm form, Set<Expr> ensured) {}

    /** The time of each side by which a join's rows are kept. Both read joined rows. */
    private record Anchors(Slot left, Slot right) {}

    private final Node left;
    private final Node right;
    private final JoinStep step;
    private final StateErrors errors;
    private final @Nullable Duration retention;
    private final int width;

    /**
     * The left input's event times. They are empty if the first source has no watermark, or after a retention join,
     * since rows can then be of any age.
     */
    private final EventTimes leftTimes;

    private final EventTimes rightTimes;

    FormPlanner(Node left, Node right, JoinStep step, StateErrors errors, @Nullable Duration retention) {
        this.left = left;
        this.right = right;
        this.step = step;
        this.errors = errors;
        this.retention = retention;
        this.width = step.first();
        this.leftTimes = left.times();
        this.rightTimes = right.times();
    }

    void checkAsOf() {
        JoinStep.AsOf asOf = step.asOf();
        if (asOf != null
                && !(asOf.time() instanceof Slot slot && left.timeColumns().contains(slot.index()))) {
            throw errors.notAsOf(asOf);
        }
    }

    Choice choose(OnClause on) {
        return right instanceof Scan scan && scan.feed() instanceof Table
                ? new Choice(withTable(scan), Set.of())
                : withStream(on);
    }

    private JoinForm withTable(Scan table) {
        List<Expr> key = TableKey.of(table, step);
        JoinStep.AsOf asOf = step.asOf();
        if (asOf == null) {
            return new JoinForm.Lookup(key);
        }
        if (key == null) {
            throw TableKey.incomplete(table, step);
        }
        int time = ((Slot) asOf.time()).index();
        if (leftTimes.has(time)) {
            return new JoinForm.Temporal(time, key);
        }
        Source undeclared = StateErrors.undeclaredUnder(left);
        throw undeclared == null || hasRetention(left)
                ? errors.temporalAfterRetention()
                : StateErrors.undeclared(
                        undeclared, null, step.written().offset(), "a temporal join needs it", List.of());
    }

    private static boolean hasRetention(Node node) {
        return (node instanceof Stateful stateful && stateful.retentionMicros().isPresent())
                || node.inputs().stream().anyMatch(FormPlanner::hasRetention);
    }

    private Choice withStream(OnClause on) {
        // Only a source's own time is never NULL, and elsewhere <=> would pair the rows that have none.
        List<Expr> comparisons = on.both().stream()
                .filter(conjunct ->
                        right instanceof Scan || !(conjunct instanceof Call call && call.op() == Op.NULL_SAFE_EQUAL))
                .toList();
        Map<Expr, TimeConstraint> constraints = new LinkedHashMap<>();
        for (Expr conjunct : comparisons) {
            TimeConstraint constraint = TimeConstraint.of(conjunct, this::timeSide);
            if (constraint == null) {
                constraint = inWindow(conjunct);
            }
            if (constraint != null) {
                constraints.put(conjunct, constraint);
            }
        }
        Anchors anchors = anchors(constraints.values());
        TimeRange range = anchors == null ? TimeRange.OPEN : rangeBetween(anchors, constraints.values());
        if (anchors != null && range.width() < 0) {
            throw errors.emptyBound(anchors.left(), anchors.right());
        }
        Choice window = window(comparisons);
        if (window != null) {
            return window;
        }
        if (anchors == null || !range.isClosed()) {
            if (retention == null) {
                throw unbounded(anchors, range);
            }
            return new Choice(new JoinForm.Retention(TimeUnit.MICROSECONDS.convert(retention)), Set.of());
        }
        TimeBound bound = new TimeBound(range.low().getAsLong(), range.high().getAsLong());
        constraints.values().removeIf(each -> !each.exact() || !anchors.equals(new Anchors(each.left(), each.right())));
        return new Choice(
                new JoinForm.Interval(anchors.left().index(), anchors.right().index() - width, bound),
                constraints.keySet());
    }

    /** Reads {@code TUMBLE(ts, size) = window_start}, which puts a time at most that size after the start. */
    private @Nullable TimeConstraint inWindow(Expr conjunct) {
        if (!(conjunct instanceof Call equality && equality.op() == Op.EQUAL)) {
            return null;
        }
        for (int first = 0; first < 2; first++) {
            if (equality.arguments().get(first) instanceof Call call
                    && call.op() == Op.TUMBLE
                    && call.arguments().get(0) instanceof Slot time
                    && call.arguments().get(1) instanceof Interval size
                    && size.micros() <= TimeRange.WIDEST_MICROS
                    && equality.arguments().get(1 - first) instanceof Slot start) {
                long most = size.micros() - 1;
                if (timeSide(start) == Side.LEFT
                        && timeSide(time) == Side.RIGHT
                        && WindowColumn.of(left, start.index()) != null) {
                    return new TimeConstraint(start, time, TimeRange.atLeast(0).and(TimeRange.atMost(most)), false);
                } else if (timeSide(time) == Side.LEFT
                        && timeSide(start) == Side.RIGHT
                        && WindowColumn.of(right, start.index() - width) != null) {
                    return new TimeConstraint(
                            time, start, TimeRange.atLeast(-most).and(TimeRange.atMost(0)), false);
                }
            }
        }
        return null;
    }

    private QueryError unbounded(@Nullable Anchors anchors, TimeRange range) {
        Slot leftTime = anchors != null ? anchors.left() : errors.firstTime(Side.LEFT);
        Slot rightTime = anchors != null ? anchors.right() : errors.firstTime(Side.RIGHT);
        return leftTime == null || rightTime == null
                ? errors.timeless(leftTime == null ? Side.LEFT : Side.RIGHT)
                : errors.unbounded(leftTime, rightTime, range);
    }

    /** Returns the side that has a column as an event time, or null if it is not one. */
    private @Nullable Side timeSide(Slot column) {
        return leftTimes.has(column.index()) ? Side.LEFT : rightTimes.has(column.index() - width) ? Side.RIGHT : null;
    }

    /**
     * Picks the two compared times that give the narrowest bound. A tie goes to the right time that lags least, which
     * frees rows soonest, and then to the earlier left column.
     */
    private @Nullable Anchors anchors(Collection<TimeConstraint> constraints) {
        return constraints.stream()
                .map(constraint -> new Anchors(constraint.left(), constraint.right()))
                .distinct()
                .min(Comparator.comparingLong((Anchors each) ->
                                rangeBetween(each, constraints).width())
                        .thenComparingLong(
                                each -> rightTimes.lagMicros(each.right().index() - width))
                        .thenComparingInt(each -> each.left().index()))
                .orElse(null);
    }

    /**
     * Returns the range of the right anchor minus the left one. A limit on other time columns is carried over to the
     * anchors through the bounds of the earlier joins.
     */
    private TimeRange rangeBetween(Anchors anchors, Collection<TimeConstraint> constraints) {
        int leftAnchor = anchors.left().index();
        int rightAnchor = anchors.right().index() - width;
        TimeRange range = TimeRange.OPEN;
        for (TimeConstraint constraint : constraints) {
            int onLeft = constraint.left().index();
            int onRight = constraint.right().index() - width;
            range = range.and(constraint
                    .range()
                    .plus(
                            -leftTimes.distanceMicros(leftAnchor, onLeft)
                                    - rightTimes.distanceMicros(onRight, rightAnchor),
                            leftTimes.distanceMicros(onLeft, leftAnchor)
                                    + rightTimes.distanceMicros(rightAnchor, onRight)));
        }
        return range;
    }

    /** The smallest window that the two sides' times must share, if there is one. */
    private @Nullable Choice window(List<Expr> conjuncts) {
        JoinForm.Window smallest = null;
        Set<Expr> ensured = Set.of();
        for (Expr conjunct : conjuncts) {
            KeyPart equality = OnClause.equality(conjunct, width);
            if (equality != null
                    && equality.left() instanceof Call one
                    && equality.right() instanceof Call other
                    && one.op() == Op.TUMBLE
                    && other.op() == Op.TUMBLE
                    && one.arguments().get(0) instanceof Slot leftTime
                    && leftTimes.has(leftTime.index())
                    && other.arguments().get(0) instanceof Slot rightTime
                    && rightTimes.has(rightTime.index())
                    && one.arguments().get(1) instanceof Interval size
                    && one.arguments().size() == 2
                    && other.arguments().equals(List.of(rightTime, size))
                    && size.micros() < (smallest == null ? TimeRange.WIDEST_MICROS : smallest.sizeMicros())) {
                smallest = new JoinForm.Window(leftTime.index(), rightTime.index(), size.micros());
                ensured = Set.of(conjunct);
            }
        }
        return smallest == null ? null : new Choice(smallest, ensured);
    }
}
