package dev.tenon.join.plan;

import dev.tenon.join.expr.Expr;
import dev.tenon.join.expr.Slot;
import java.util.List;

/** Passes on the rows for which a condition is true. */
public record Filter(Node input, Expr condition) implements Node {
    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public Node withInputs(List<Node> others) {
        return new Filter(others.get(0), condition);
    }

    @Override
    public List<Slot> columns() {
        return input.columns();
    }

    @Override
    public List<Integer> uniqueKey() {
        return input.uniqueKey();
    }

    @Override
    public EventTimes times() {
        return input.times();
    }

    @Override
    public Partitioning partitioning() {
        return input.partitioning();
    }
}
