package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Gives the first row of each key, with its row number, which is 1.
 *
 * @param retentionMicros for how long a key is remembered once its row has come out; empty means for ever
 */
public record Deduplicate(int number, Node input, TimeOrder order, OptionalLong retentionMicros)
        implements TimeOrdered {
    @Override
    public Node withInputs(List<Node> others) {
        return new Deduplicate(number, others.get(0), order, retentionMicros);
    }

    @Override
    public List<Slot> columns() {
        List<Slot> columns = new ArrayList<>(input.columns());
        columns.add(Slot.addedBy(number, columns.size(), Type.LONG, "ROW_NUMBER()", "ROW_NUMBER()"));
        return columns;
    }

    @Override
    public List<Expr> expressions() {
        return order.expressions();
    }

    @Override
    public Pruned prune(BitSet needed, Pruner pruner) {
        Pruned in =
                pruner.input(input, Pruner.read(needed.get(0, input.columns().size()), expressions()));
        return in.followedBy(
                new Deduplicate(pruner.nextNumber(), in.node(), order.movedTo(in), retentionMicros), input);
    }

    @Override
    public String kind() {
        return "first";
    }

    @Override
    public Map<String, Property> properties() {
        Map<String, Property> properties = TimeOrdered.super.properties();
        // A key that was to be remembered for ever has no timer, so a retention cannot be added later.
        properties.put("keys", Property.of(retentionMicros.isPresent() ? "kept for the retention" : "kept for ever"));
        return properties;
    }

    @Override
    public boolean keepsKeysForEver() {
        return retentionMicros.isEmpty() && timeInKey() == null;
    }

    @Override
    public long keepMicros() {
        return Math.max(retentionMicros.orElse(0), lagMicros());
    }
}
