package dev.tenon.core.window;

import dev.tenon.core.operator.Operator;
import dev.tenon.core.operator.OperatorContext;
import dev.tenon.core.plan.SessionAssign;
import dev.tenon.core.plan.WindowAggregate;
import dev.tenon.core.plan.WindowAssign;
import dev.tenon.core.plan.WindowOver;
import dev.tenon.core.plan.Windowed;
import dev.tenon.core.plan.Windowing;

/** Creates the operators of the nodes that deal with windows. */
public final class WindowOperators {
    private WindowOperators() {}

    public static Operator of(WindowAssign node, OperatorContext context) {
        return new WindowAssignOperator(node, context);
    }

    public static Operator of(Windowed node, OperatorContext context) {
        if (node instanceof WindowAggregate aggregate) {
            return aggregate.windowing() instanceof Windowing.Session session
                    ? new SessionAggregateOperator(aggregate, session.gap(), context)
                    : new SliceAggregateOperator(aggregate, aggregate.closesBy(), context);
        }
        return node instanceof WindowOver over
                ? new WindowOverOperator(over, context)
                : new SessionAssignOperator((SessionAssign) node, context);
    }
}
