package dev.tenon.core.operator;

import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes the rows that leave a join, and counts them. */
final class JoinOutput {
    private final JoinType type;
    private final int leftWidth;
    private final int width;

    long matches;
    private long unmatched;

    JoinOutput(Join join) {
        this.type = join.type();
        this.leftWidth = join.left().width();
        this.width = leftWidth + join.right().width();
    }

    Row pair(Row left, Row right) {
        @Nullable Object[] both = Arrays.copyOf(left.values(), width);
        System.arraycopy(right.values(), 0, both, leftWidth, width - leftWidth);
        Trace trace = left.trace() == null ? right.trace() : left.trace();
        return new Row(Digests.combine(left.id(), right.id()), both, left.unmatched() || right.unmatched(), trace);
    }

    /** Returns the output of a semi or mark join for a row that has a partner. */
    Row alone(Row left) {
        return new Row(Digests.combine(left.id(), 0), marked(left, true), left.unmatched(), left.trace());
    }

    private @Nullable Object[] marked(Row left, boolean hasPartner) {
        if (type != JoinType.MARK) {
            return left.values();
        }
        @Nullable Object[] values = Arrays.copyOf(left.values(), leftWidth + 1);
        values[leftWidth] = hasPartner;
        return values;
    }

    /** Emits a row that has found no partner, if the join type emits unmatched rows of its side. */
    void leave(Side side, Row row, Consumer<Row> out) {
        if (!type.emitsUnmatched(side)) {
            return;
        }
        @Nullable Object[] padded = marked(row, false);
        if (type.givesPairs()) {
            padded = new Object[width];
            System.arraycopy(row.values(), 0, padded, side == Side.LEFT ? 0 : leftWidth, row.values().length);
        }
        long id = side == Side.LEFT ? Digests.combine(row.id(), 0) : Digests.combine(0, row.id());
        unmatched++;
        out.accept(new Row(id, padded, true, row.trace()));
    }

    /** Clears the counts before each call of the operator, since a failed transaction may have left some. */
    void reset() {
        matches = 0;
        unmatched = 0;
    }

    void report(OperatorListener listener) {
        listener.counted(matches, unmatched);
    }
}
