package dev.tenon.sql.query;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Source;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A query with its names resolved, in execution order. Conditions are split at their ANDs.
 *
 * @param relations they have no filters until {@link Pushdown} adds them
 * @param overScans for each conjunct, a copy whose slots count from the first column of their own relation
 */
record BoundQuery(
        List<Relation> relations,
        List<Step> steps,
        List<Expr> where,
        List<Plan.Selected> select,
        IdentityHashMap<Expr, Expr> overScans) {
    /** One join; {@code asOf} is set for a temporal join, and {@code written} is for errors. */
    record Step(JoinType type, List<Expr> on, @Nullable Slot asOf, Select.JoinClause written) {
        Step with(JoinType newType, List<Expr> newOn) {
            return new Step(newType, newOn, asOf, written);
        }
    }

    /** Returns the conjuncts of each ON, and then those of the WHERE. */
    List<Expr> conjuncts() {
        return Stream.concat(steps.stream().flatMap(step -> step.on().stream()), where.stream())
                .toList();
    }

    /** Returns the form of a conjunct that reads a scan's rows rather than joined rows. */
    Expr overScan(Expr conjunct) {
        return overScans.getOrDefault(conjunct, conjunct);
    }

    /** The slot of a source's event time; null for a table, or a source without one. */
    @Nullable
    Slot time(int position) {
        Relation relation = relations.get(position);
        return relation.feed() instanceof Source source && source.time().isPresent()
                ? slot(relation, position, source.time().getAsInt())
                : null;
    }

    boolean isTime(Expr expr) {
        return expr instanceof Slot slot && slot.equals(time(slot.relation()));
    }

    /** Returns the slot of a declared column. Its index is -1 if the relation does not keep the column. */
    static Slot slot(Relation relation, int position, int column) {
        Column declared = relation.feed().schema().columns().get(column);
        int kept = Collections.binarySearch(relation.columns(), column);
        return new Slot(
                kept < 0 ? -1 : relation.firstSlot() + kept,
                declared.type(),
                position,
                declared.name(),
                CallSyntax.name(relation.alias()) + "." + CallSyntax.name(declared.name()));
    }
}
