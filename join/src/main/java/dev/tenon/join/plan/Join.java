package dev.tenon.join.plan;

import dev.tenon.join.expr.Expr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One link of the chain.
 *
 * @param key never empty
 * @param condition the rest of the ON, tested on each pair; it leaves out only what the key, the form and the two
 *     inputs' {@code canMatch} already ensure
 */
public record Join(
        JoinType type,
        Form form,
        List<KeyPart> key,
        @Nullable Expr condition,
        Input left,
        Input right) {
    /**
     * What a join needs of one side.
     *
     * @param canMatch the part of the ON that reads this side alone; a row that fails it is never kept
     * @param storedSlots the slots that a kept row of this side needs, for this join (key and time too) and all after;
     *     the time slot of each relation on this side is among them
     */
    public record Input(@Nullable Expr canMatch, List<Integer> storedSlots) {}

    public Input input(Side side) {
        return side == Side.LEFT ? left : right;
    }
}
