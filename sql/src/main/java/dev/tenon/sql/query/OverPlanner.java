package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Node;
import org.jspecify.annotations.Nullable;

/** Plans the calls with OVER of one SELECT. */
final class OverPlanner {
    private OverPlanner() {}

    static void plan(SelectBlock block) {
        for (SqlNode.Windowed other : WindowOverPlanner.plan(block)) {
            throw Unsupported.of(other.offset(), "a window function (OVER)", "rank the results where they are sent");
        }
    }

    /** Returns a node with the same columns that applies the conjunct itself, or null if this node cannot. */
    static @Nullable Node filter(Node node, Expr conjunct) {
        return WindowOverPlanner.filter(node, conjunct);
    }
}
