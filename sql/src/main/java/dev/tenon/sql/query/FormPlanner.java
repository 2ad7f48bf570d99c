package dev.tenon.sql.query;

import static java.util.Objects.requireNonNull;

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
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.plan.TimeBound;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Chooses the form of one join. */
final class FormPlanner {
    /** A join's form, and the conjuncts that it guarantees, which need no further test. */
    record Choice(JoinForm form, Set<Expr> ensured) {}

    private final BoundQuery query;
    private final @Nullable Duration retention;

    private final Node left;
    private final Scan scan;
    private final int right;
    private final StateErrors errors;

    /**
     * The left input's event times. They are empty if the first source has no watermark, or after a retention join,
     * since rows can then be of any age.
     */
    private final EventTimes known;

    FormPlanner(BoundQuery query, Node left, Scan scan, @Nullable Duration retention) {
        this.query = query;
        this.retention = retention;
        this.left = left;
        this.scan = scan;
        this.right = scan.position();
        this.errors = new StateErrors(query, right);
        this.known = left.times();
    }

    Choice choose(OnClause on) {
        return scan.feed() instanceof Table table ? new Choice(withTable(table), Set.of()) : withSource(on);
    }

    private static boolean hasRetention(Node node) {
        return (node instanceof Stateful stateful && stateful.retentionMicros().isPresent())
                || node.inputs().stream().anyMatch(FormPlanner::hasRetention);
    }

    private JoinForm withTable(Table table) {
        BoundQuery.Step step = query.steps().get(right - 1);
        List<Expr> key = TableKey.of(table, step.on(), right);
        Slot asOf = step.asOf();
        if (asOf == null) {
            return new JoinForm.Lookup(key);
        }
        if (key == null) {
            throw TableKey.incomplete(table, query, right);
        }
        if (hasRetention(left)) {
            throw errors.temporalAfterRetention();
        }
        if (known.isEmpty()) {
            Source first = (Source) query.relations().get(0).feed();
            throw StateErrors.undeclared(first, null, step.written().offset(), "a temporal join needs it", List.of());
        }
        return new JoinForm.Temporal(asOf.index(), key);
    }

    private Choice withSource(OnClause on) {
        Slot rightTime = query.time(right);
        if (known.isEmpty() || rightTime == null || scan.times().isEmpty()) {
            return retainOr(() -> errors.undeclared(known.isEmpty() ? 0 : right));
        }
        Map<Expr, TimeConstraint> constraints = new LinkedHashMap<>();
        for (Expr conjunct : on.both()) {
            TimeConstraint constraint = TimeConstraint.of(conjunct, query, right);
            if (constraint != null) {
                constraints.put(conjunct, constraint);
            }
        }
        Slot anchor = anchor(constraints.values());
        TimeRange range = rangeFrom(anchor, constraints.values());
        if (range.width() < 0) {
            throw errors.emptyBound(anchor, rightTime);
        }
        Choice window = window(rightTime, on);
        if (window != null) {
            return window;
        }
        if (!range.isClosed()) {
            return retainOr(() -> errors.unbounded(anchor, rightTime, range));
        }
        TimeBound bound = new TimeBound(range.low().getAsLong(), range.high().getAsLong());
        JoinForm form = new JoinForm.Interval(anchor.index(), scan.timeOf(scan).orElseThrow(), bound);
        constraints
                .values()
                .removeIf(
                        constraint -> !constraint.exact() || !constraint.left().equals(anchor));
        return new Choice(form, constraints.keySet());
    }

    private Choice retainOr(Supplier<QueryError> refusal) {
        if (retention == null) {
            throw refusal.get();
        }
        return new Choice(new JoinForm.Retention(TimeUnit.MICROSECONDS.convert(retention)), Set.of());
    }

    /** Picks the compared left time column that gives the narrowest bound, and the earlier one on a tie. */
    private Slot anchor(Collection<TimeConstraint> constraints) {
        Slot best = null;
        long bestWidth = Long.MAX_VALUE;
        Set<Slot> seen = new HashSet<>();
        for (TimeConstraint constraint : constraints) {
            Slot candidate = constraint.left();
            if (seen.add(candidate)) {
                long width = rangeFrom(candidate, constraints).width();
                if (best == null || width < bestWidth || (width == bestWidth && candidate.index() < best.index())) {
                    best = candidate;
                    bestWidth = width;
                }
            }
        }
        return best != null ? best : requireNonNull(query.time(0));
    }

    /**
     * Returns the range of the right time minus the anchor. A limit on another left column is carried over to the
     * anchor through the bounds of the earlier joins.
     */
    private TimeRange rangeFrom(Slot anchor, Collection<TimeConstraint> constraints) {
        TimeRange range = TimeRange.OPEN;
        for (TimeConstraint constraint : constraints) {
            int other = constraint.left().index();
            range = range.and(constraint
                    .range()
                    .plus(-known.distanceMicros(anchor.index(), other), known.distanceMicros(other, anchor.index())));
        }
        return range;
    }

    /** The smallest window that the two sides' times must share, if there is one. */
    private @Nullable Choice window(Slot rightTime, OnClause on) {
        JoinForm.Window smallest = null;
        Set<Expr> ensured = Set.of();
        for (Expr conjunct : on.both()) {
            KeyPart equality = OnClause.equality(conjunct, right);
            if (equality != null
                    && equality.left() instanceof Call one
                    && equality.right() instanceof Call other
                    && one.op() == Op.TUMBLE
                    && other.op() == Op.TUMBLE
                    && one.arguments().get(0) instanceof Slot leftTime
                    && query.isTime(leftTime)
                    && one.arguments().get(1) instanceof Interval size
                    && other.arguments().equals(List.of(rightTime, size))
                    && size.micros() < (smallest == null ? TimeRange.WIDEST_MICROS : smallest.sizeMicros())) {
                smallest =
                        new JoinForm.Window(leftTime.index(), scan.timeOf(scan).orElseThrow(), size.micros());
                ensured = Set.of(conjunct);
            }
        }
        return smallest == null ? null : new Choice(smallest, ensured);
    }
}
