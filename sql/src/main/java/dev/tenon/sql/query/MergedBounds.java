package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Comparisons;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Project;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * Lets a join go by the windows of an earlier FULL JOIN. Their bounds are a COALESCE of its two sides, and a join keeps
 * its rows by a column. So the bounds are added to the left rows for this join, and are dropped after it.
 */
final class MergedBounds {
    private MergedBounds() {}

    /** Returns the joined rows. {@code planner} makes the join itself, given its left rows. */
    static Node join(Node left, JoinStep step, JoinInput right, BiFunction<Node, JoinStep, Node> planner) {
        int width = step.first();
        List<KeyPart> bounds = new ArrayList<>();
        List<Expr> others = new ArrayList<>();
        for (Expr conjunct : step.on()) {
            KeyPart equality = OnClause.equality(conjunct, width);
            if (equality != null
                    && !equality.nullSafe()
                    && equality.left() instanceof Call call
                    && call.isFunction("COALESCE")
                    && WindowValues.isComputedBound(left, equality.left())) {
                bounds.add(equality);
            } else {
                others.add(conjunct);
            }
        }
        if (bounds.isEmpty() || Relation.tableOf(right.node()) != null) {
            return planner.apply(left, step);
        }
        int added = bounds.size();
        others.replaceAll(each -> each.moved(slot -> slot.index() < width ? slot : slot.at(slot.index() + added)));
        Node wider = left;
        for (KeyPart bound : bounds) {
            wider = Project.appending(
                    wider, bound.left(), bound.left().signature(), bound.left().sql());
            Slot column = wider.columns().get(wider.columns().size() - 1);
            others.add(Comparisons.compare(Op.EQUAL, column, Exprs.shifted(bound.right(), width + added)));
        }
        JoinInput moved = new JoinInput(
                right.node(),
                right.name(),
                width + added,
                right.fields().stream().map(field -> field.shifted(added)).toList());
        Node joined = planner.apply(wider, JoinStep.of(step.type(), others, moved, null, step.written()));
        List<Slot> kept = new ArrayList<>(joined.columns());
        kept.subList(width, width + added).clear();
        return new Project(
                joined,
                List.copyOf(kept),
                IntStream.range(0, kept.size()).mapToObj(i -> kept.get(i).at(i)).toList());
    }
}
