package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import java.util.BitSet;
import java.util.List;

/** Passes on the rows for which a condition is true. */
public record Filter(Node input, Expr condition) implements PassThrough {
    @Override
    public Node withInputs(List<Node> others) {
        return new Filter(others.get(0), condition);
    }

    @Override
    public List<Expr> expressions() {
        return List.of(condition);
    }

    @Override
    public Pruned prune(BitSet needed, Pruner pruner) {
        Pruned in = pruner.input(input, Pruner.read(needed, List.of(condition)));
        return new Pruned(new Filter(in.node(), in.move(condition)), in.kept());
    }
}
