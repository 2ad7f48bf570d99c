package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Lineage;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Project;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.Union;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the event times that an outer join can leave NULL. */
final class PaddedTimes {
    private PaddedTimes() {}

    /** Refuses a time that an outer join can leave NULL, since the group of such rows would never end. */
    static void refuse(Node node, int time, int offset) {
        if (mayBePadded(node, time)) {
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

    static boolean mayBePadded(Node node, int time) {
        return mayAllBeNull(node, Set.of(time), Set.of());
    }

    /**
     * Whether one row can have NULL in all of some times, which is when their COALESCE is NULL.
     *
     * @param present the columns that a filter above the node has shown not to be NULL
     */
    private static boolean mayAllBeNull(Node node, Set<Integer> times, Set<Integer> present) {
        if (times.isEmpty()) {
            return true;
        }
        Set<Integer> known = new HashSet<>(present);
        if (node instanceof Filter filter) {
            filter.condition()
                    .slots()
                    .filter(slot -> Exprs.rejectsNulls(filter.condition(), slot.index(), slot.index() + 1))
                    .forEach(slot -> known.add(slot.index()));
        }
        if (!Collections.disjoint(times, known)) {
            return false;
        } else if (node instanceof Project project) {
            return mayAllBeNull(project.input(), readBy(project.values(), times), below(node, known, project.input()));
        } else if (node instanceof Union union) {
            return union.branches().stream()
                    .anyMatch(branch -> mayAllBeNull(
                            branch.node(), readBy(branch.values(), times), below(node, known, branch.node())));
        } else if (node instanceof Join join && join.type().givesPairs()) {
            return mayAllBeNullAfter(join, times, known);
        }
        // A time that a node makes itself is never NULL, and those that it copies are of its first input.
        return times.stream()
                        .noneMatch(time -> new Lineage(node, time).sources().isEmpty())
                && mayAllBeNull(
                        node.inputs().get(0),
                        below(node, times, node.inputs().get(0)),
                        below(node, known, node.inputs().get(0)));
    }

    private static boolean mayAllBeNullAfter(Join join, Set<Integer> times, Set<Integer> present) {
        Node left = join.left().node();
        Node right = join.right().node();
        Set<Integer> presentLeft = new HashSet<>(below(join, present, left));
        Set<Integer> presentRight = new HashSet<>(below(join, present, right));
        boolean mayPadRight = presentRight.isEmpty() && join.type().emitsUnmatched(Side.LEFT);
        boolean mayPadLeft = presentLeft.isEmpty() && join.type().emitsUnmatched(Side.RIGHT);
        // A row without the time that a join goes by has no partner.
        if (join.form() instanceof JoinForm.Timed timed) {
            if (!mayPadRight) {
                presentLeft.add(timed.leftTime());
            }
            if (!mayPadLeft) {
                presentRight.add(timed.rightTime());
            }
        }
        boolean onLeft = mayAllBeNull(left, below(join, times, left), presentLeft);
        boolean onRight = mayAllBeNull(right, below(join, times, right), presentRight);
        return (onLeft && (onRight || mayPadRight)) || (onRight && mayPadLeft);
    }

    /** Returns the columns that some computed times read. Such a time is NULL just if all of them are. */
    private static Set<Integer> readBy(List<Expr> values, Set<Integer> times) {
        return times.stream()
                .flatMap(time -> values.get(time).slots())
                .map(Slot::index)
                .collect(Collectors.toSet());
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
