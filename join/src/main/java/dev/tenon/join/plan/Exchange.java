package dev.tenon.join.plan;

import dev.tenon.join.expr.Expr;
import dev.tenon.join.expr.Slot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves each row to the shard that owns its key, for the one stateful node that reads it. With one shard it does nothing.
 *
 * @param condition a row that fails it needs no state, and stays where it is
 */
public record Exchange(
        Node input, Partitioning target, @Nullable Expr condition) implements Node {
    /** The node itself if its rows already lie as required, and otherwise an exchange after it. */
    public static Node ensure(Node input, Partitioning required, @Nullable Expr condition) {
        return input.partitioning().satisfies(required) ? input : new Exchange(input, required, condition);
    }

    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public Node withInputs(List<Node> others) {
        return new Exchange(others.get(0), target, condition);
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
        return condition == null ? target : Partitioning.ANY;
    }
}
