package dev.tenon.core.ordered;

import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.OperatorContext;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Partitioning;
import dev.tenon.core.plan.TimeOrder;
import dev.tenon.core.plan.TimeOrdered;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An operator with one input, whose rows are keyed by a PARTITION BY and sorted by an ORDER BY. */
abstract class PartitionOperator extends OrderedOperator {
    /** The entry with what a key remembers of the rows that have come out. It is before all others. */
    static final List<@Nullable Object> SUMMARY = List.of();

    /** The section of the rows that wait for the watermark. It is the last, so new rows go in a key's last page. */
    static final long WAITING = 1;

    final long lagMicros;
    private final TimeOrder order;
    private final Partitioning keys;
    private final int timeInKey;
    private final long keyLagMicros;

    PartitionOperator(TimeOrdered node, OperatorContext context) {
        super(context);
        this.order = node.order();
        this.keys = new Partitioning(order.partition(), true);
        this.lagMicros = node.lagMicros();
        Slot time = node.timeInKey();
        this.timeInKey = time == null ? -1 : order.partition().indexOf(time);
        this.keyLagMicros = time == null ? 0 : node.input().times().lagMicros(time.index());
    }

    @Override
    final @Nullable Key keyOf(int input, Row row, Consumer<Row> out) {
        return Key.of(keys, row, context.failures());
    }

    final SortedRows.Sorted place(SortedRows rows, Row row) {
        return rows.place(row, order.time(), order.thenBy(), context.failures());
    }

    /** Returns the watermark from which no row can come with this time or an earlier one. */
    final long passed(long time) {
        return time + lagMicros + 1;
    }

    /** Returns the watermark from which no row of a key can come, or {@link #NEVER} unless a part of it is a time. */
    final long endOf(Key key) {
        return timeInKey >= 0 && key.value(timeInKey) instanceof Long time ? time + keyLagMicros + 1 : NEVER;
    }
}
