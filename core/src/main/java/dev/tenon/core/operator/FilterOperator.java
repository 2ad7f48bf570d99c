package dev.tenon.core.operator;

import dev.tenon.core.expr.Expr;
import java.util.List;
import java.util.function.Consumer;

/** Runs a {@link dev.tenon.core.plan.Filter}. */
record FilterOperator(Expr condition, OperatorContext context) implements Operator {
    @Override
    public void process(List<Batch> inputs, Consumer<Row> out) {
        for (Row row : inputs.get(0).local()) {
            if (condition.holds(row.values(), context.failures())) {
                out.accept(row);
            }
        }
    }
}
