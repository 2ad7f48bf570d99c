package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.JoinType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One join of a FROM, with its names resolved. Its expressions read the left side's columns and then the right side's.
 *
 * @param first the index of the right side's first column
 * @param end the index after its last
 * @param on split at its ANDs
 * @param right null where the step unnests, and {@code unnest} is set
 * @param asOf set for a temporal join
 */
record JoinStep(
        JoinType type,
        List<Expr> on,
        int first,
        int end,
        @Nullable JoinInput right,
        @Nullable UnnestPlanner unnest,
        @Nullable AsOf asOf,
        Select.JoinClause written) {
    /** What follows {@code FOR SYSTEM_TIME AS OF}. */
    record AsOf(Expr time, int offset) {}

    static JoinStep of(JoinType type, List<Expr> on, JoinInput right, @Nullable AsOf asOf, Select.JoinClause written) {
        int end = right.first() + right.node().columns().size();
        return new JoinStep(type, on, right.first(), end, right, null, asOf, written);
    }

    JoinStep with(JoinType newType, List<Expr> newOn) {
        return new JoinStep(newType, newOn, first, end, right, unnest, asOf, written);
    }
}
