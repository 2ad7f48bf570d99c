package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves each row to the shard that owns its key, for the one stateful node that reads it. With one shard it does
 * nothing.
 *
 * @param condition a row that fails it needs no state, and stays where it is
 */
public record Exchange(
        Node input, Partitioning target, @Nullable Expr condition) implements PassThrough {
    /** Returns the input itself if it is already partitioned as required, and otherwise an exchange over it. */
    public static Node ensure(Node input, Partitioning required, @Nullable Expr condition) {
        return input.partitioning().satisfies(required) ? input : new Exchange(input, required, condition);
    }

    @Override
    public Node withInputs(List<Node> others) {
        return new Exchange(others.get(0), target, condition);
    }

    @Override
    public List<Expr> expressions() {
        return condition == null ? List.of() : List.of(condition);
    }

    @Override
    public Pruned prune(BitSet needed, Pruner pruner) {
        throw new IllegalStateException("exchanges are added after pruning");
    }

    @Override
    public Partitioning partitioning() {
        return condition == null ? target : Partitioning.ANY;
    }
}
