package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Node;
import java.util.List;

/** Plans an ASOF JOIN. */
final class AsOfPlanner {
    private AsOfPlanner() {}

    static Node join(
            Node left, Node right, JoinType type, List<Expr> on, Select.JoinClause written, PlanContext context) {
        throw Unsupported.of(
                written.offset(), "ASOF JOIN", "declare a table, and join it FOR SYSTEM_TIME AS OF a time");
    }
}
