package dev.tenon.core.plan;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import java.util.List;

/**
 * Which shard a row is in: the one that owns the values of these keys. With no keys, it can be in any.
 *
 * @param includesNulls whether that holds for a row with a NULL among its keys too. If not, it can be in any shard.
 */
public record Partitioning(List<Expr> keys, boolean includesNulls) {
    public static final Partitioning ANY = new Partitioning(List.of(), false);

    /** All rows are in one shard: the one that owns a constant. */
    public static final Partitioning SINGLE = new Partitioning(List.of(Constant.of(0)), true);

    /** Returns the partitioning that brings each group's rows together. NULL is a group, and so is the empty key. */
    public static Partitioning byGroups(List<Expr> keys) {
        return keys.isEmpty() ? SINGLE : new Partitioning(keys, true);
    }

    /** Returns the partitioning after a node whose columns start with copies of these, where -1 stands for no copy. */
    Partitioning through(List<Integer> copied, List<Slot> columns) {
        if (!keys.stream().flatMap(Expr::slots).allMatch(slot -> copied.contains(slot.index()))) {
            return ANY;
        }
        return new Partitioning(
                keys.stream()
                        .map(key -> key.moved(slot -> columns.get(copied.indexOf(slot.index()))))
                        .toList(),
                includesNulls);
    }

    /** Whether rows with this partitioning meet the required one without an exchange. */
    public boolean satisfies(Partitioning required) {
        return required.keys.isEmpty() || (keys.equals(required.keys) && (includesNulls || !required.includesNulls));
    }
}
