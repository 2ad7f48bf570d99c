package dev.tenon.core.ordered;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.operator.Digests;
import dev.tenon.core.operator.Entries;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.OperatorContext;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.AsOfJoin;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs an {@link AsOfJoin}. A left row waits until no right row can come that is nearer to it. A right row is removed
 * once a later one is early enough for every left row that waits or can still come, or once it is too old for them all.
 */
public final class AsOfJoinOperator extends OrderedOperator {
    private static final long RIGHT = 0;
    private static final long LEFT = 1;

    private final AsOfJoin join;
    private final int rightWidth;
    private final long leftLagMicros;
    private final long rightLagMicros;

    public AsOfJoinOperator(AsOfJoin join, OperatorContext context) {
        super(context);
        this.join = join;
        this.rightWidth = join.right().columns().size();
        this.leftLagMicros = join.lagMicros(Side.LEFT);
        this.rightLagMicros = join.lagMicros(Side.RIGHT);
    }

    @Override
    @Nullable
    Key keyOf(int input, Row row, Consumer<Row> out) {
        Side side = Side.ofInput(input);
        Expr condition = side == Side.LEFT ? join.leftCanMatch() : null;
        boolean canMatch = row.values()[timeOf(side)] != null
                && (condition == null || condition.holds(row.values(), context.failures()));
        Key key = canMatch ? Key.of(join.key(), side, row, context.failures()) : null;
        if (key == null && side == Side.LEFT) {
            @Nullable Object[] padded = Arrays.copyOf(row.values(), row.values().length + rightWidth);
            leave(new Row(row.id(), padded, row.unmatched(), row.trace()), null, out);
        }
        return key;
    }

    private int timeOf(Side side) {
        return side == Side.LEFT ? join.leftTime() : join.rightTime();
    }

    /** Emits a left row, which has room for its partner's values. */
    private void leave(Row left, @Nullable Row right, Consumer<Row> out) {
        if (right != null) {
            System.arraycopy(right.values(), 0, left.values(), left.values().length - rightWidth, rightWidth);
            context.listener().counted(1, 0);
            long id = Digests.combine(left.id(), right.id());
            emit(new Row(id, left.values(), left.unmatched() || right.unmatched(), left.trace()), out);
        } else if (join.type() == JoinType.LEFT) {
            context.listener().counted(0, 1);
            emit(new Row(Digests.combine(left.id(), 0), left.values(), true, left.trace()), out);
        }
    }

    @Override
    KeyState open(Key key, Entries entries) {
        return new Sides(new SortedRows(entries, LEFT), new SortedRows(entries, RIGHT));
    }

    private final class Sides implements KeyState {
        private final SortedRows left;
        private final SortedRows right;

        Sides(SortedRows left, SortedRows right) {
            this.left = left;
            this.right = right;
        }

        @Override
        public void add(int input, Row row) {
            Side side = Side.ofInput(input);
            SortedRows rows = side == Side.LEFT ? left : right;
            rows.add(rows.place(row, timeOf(side), List.of(), context.failures()));
        }

        @Override
        public long dueAt() {
            SortedRows.Sorted waiting = left.first();
            long needless = oldestIsNeedlessFrom();
            // While a waiting row needs the oldest right row, that one's removal is not due at any watermark.
            boolean isNeeded = needless == NEVER || (waiting != null && waiting.time() < needless);
            return Math.min(waiting == null ? NEVER : dueAt(waiting), isNeeded ? NEVER : needless + leftLagMicros);
        }

        private long dueAt(SortedRows.Sorted waiting) {
            return waiting.time() + rightLagMicros + 1;
        }

        /** Returns the least left time that cannot match the oldest right row. */
        private long oldestIsNeedlessFrom() {
            SortedRows.Sorted oldest = right.first();
            if (oldest == null) {
                return NEVER;
            }
            SortedRows.Sorted next = right.after(oldest.sortKey());
            return Math.min(next == null ? NEVER : next.time() + join.nearestMicros(), tooOldFrom(oldest));
        }

        private long tooOldFrom(SortedRows.Sorted row) {
            return join.furthestMicros().isPresent()
                    ? row.time() + join.furthestMicros().getAsLong() + 1
                    : NEVER;
        }

        @Override
        public void step(long watermark, Consumer<Row> out) {
            SortedRows.Sorted waiting = left.first();
            if (waiting == null || dueAt(waiting) > watermark) {
                right.remove(requireNonNull(right.first()));
                return;
            }
            left.remove(waiting);
            SortedRows.Sorted latest = right.lastUpTo(waiting.time() - join.nearestMicros());
            boolean matches = latest != null && waiting.time() < tooOldFrom(latest);
            leave(waiting.row(rightWidth), latest != null && matches ? latest.row(0) : null, out);
        }
    }
}
