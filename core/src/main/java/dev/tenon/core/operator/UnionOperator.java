package dev.tenon.core.operator;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Union;
import java.util.List;
import java.util.function.Consumer;

/** Runs a {@link Union}. One source row can come through several branches, so each gives it an id of its own. */
record UnionOperator(Union node, OperatorContext context) implements Operator {
    @Override
    public void process(List<Batch> inputs, Consumer<Row> out) {
        for (int branch = 0; branch < inputs.size(); branch++) {
            List<Expr> values = node.branches().get(branch).values();
            for (Row row : inputs.get(branch).local()) {
                out.accept(ProjectOperator.project(row, Digests.combine(row.id(), branch + 1), values, context));
            }
        }
    }
}
