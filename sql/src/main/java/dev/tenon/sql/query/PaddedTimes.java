package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Lineage;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Project;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.Union;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds the event times that an outer join can leave NULL. */
final class PaddedTimes {
    private PaddedTimes() {}

    /** Refuses a time that an outer join can leave NULL, since the group of such rows would never end. */
    static void refuse(Node node, int time, int offset) {
        if (mayBePadded(new Lineage(node, time), Set.of())) {
            String name = node.columns().get(time).sql();
            throw new QueryError(
                    QueryError.Code.UNSUPPORTED,
                    offset,
                    name
                            + " is NULL where an outer join finds no partner, and the watermark would never pass those rows",
                    "use the time of the join's other side, or leave those rows out first: WHERE " + name
                            + " IS NOT NULL");
        }
    }

    /** {@code present} are the columns of the same node that a filter above it has shown not to be NULL. */
    private static boolean mayBePadded(Lineage time, Set<Integer> present) {
        Node node = time.node();
        Set<Integer> known = new HashSet<>(present);
        if (node instanceof Filter filter) {
            filter.condition()
                    .slots()
                    .filter(slot -> Exprs.rejectsNulls(filter.condition(), slot.index(), slot.index() + 1))
                    .forEach(slot -> known.add(slot.index()));
        }
        if (known.contains(time.column())) {
            return false;
        }
        if (node instanceof Project project && project.values().get(time.column()) instanceof Call call) {
            return mayBePadded(call, project.input(), below(project, known, project.input()));
        } else if (node instanceof Union union) {
            return union.branches().stream()
                    .anyMatch(branch -> mayBePadded(
                            branch.values().get(time.column()), branch.node(), below(union, known, branch.node())));
        }
        for (Lineage source : time.sources()) {
            Set<Integer> below = below(node, known, source.node());
            boolean isPadded = node instanceof Join join
                    && below.isEmpty()
                    && join.type().givesPairs()
                    && join.type().emitsUnmatched(time.column() < join.left().width() ? Side.RIGHT : Side.LEFT);
            if (isPadded || mayBePadded(source, below)) {
                return true;
            }
        }
        return false;
    }

    /** A COALESCE of times that can each be padded is never NULL if they are the two sides of a FULL JOIN. */
    private static boolean mayBePadded(Expr time, Node rows, Set<Integer> present) {
        Predicate<Slot> isPadded = slot -> mayBePadded(new Lineage(rows, slot.index()), present);
        if (time instanceof Call call && call.op() == Op.NULL_AWARE) {
            return time.slots().allMatch(isPadded) && !hasFullJoin(rows);
        }
        return time.slots().anyMatch(isPadded);
    }

    private static boolean hasFullJoin(Node node) {
        return (node instanceof Join join && join.type() == JoinType.FULL)
                || node.inputs().stream().anyMatch(PaddedTimes::hasFullJoin);
    }

    /** Returns the columns of an input that some columns of a node are copies of. */
    private static Set<Integer> below(Node node, Set<Integer> columns, Node input) {
        return columns.stream()
                .flatMap(column -> new Lineage(node, column).sources().stream())
                .filter(source -> source.node() == input)
                .map(Lineage::column)
                .collect(Collectors.toSet());
    }
}
