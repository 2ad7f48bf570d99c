package dev.tenon.join.step;

import dev.tenon.join.plan.Relation;
import dev.tenon.join.plan.Side;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row on its way through the chain.
 *
 * @param id derived from the inputs that it joins, whatever their order of arrival
 * @param unmatched whether some join has let it through without a partner
 */
public record Row(long id, @Nullable Object[] slots, boolean unmatched) {
    /** A feed's row as one relation of the plan sees it. */
    public static Row of(long id, Relation relation, @Nullable Object[] values, int width) {
        @Nullable Object[] slots = new Object[width];
        List<Integer> columns = relation.columns();
        for (int i = 0; i < columns.size(); i++) {
            slots[relation.firstSlot() + i] = values[columns.get(i)];
        }
        return new Row(id, slots, false);
    }

    /** This row, of the left side, beside a row of the right relation. */
    Row with(Row right, Relation relation) {
        @Nullable Object[] both = slots.clone();
        int first = relation.firstSlot();
        System.arraycopy(right.slots, first, both, first, relation.columns().size());
        return new Row(Digests.combine(id, right.id), both, unmatched);
    }

    /** This row as it leaves a join without the other side's columns. */
    Row alone(Side side, boolean withoutPartner) {
        long aloneId = side == Side.LEFT ? Digests.combine(id, 0) : Digests.combine(0, id);
        return new Row(aloneId, slots, unmatched || withoutPartner);
    }
}
