package dev.tenon.core.ordered;

import dev.tenon.core.operator.AdvanceResult;
import dev.tenon.core.operator.Entries;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.OperatorContext;
import dev.tenon.core.operator.Progress;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.Timers;
import dev.tenon.core.plan.Deduplicate;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Values;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Runs a {@link Deduplicate}. A key has one entry: its earliest row so far, or a mark that its row has come out. */
public final class DeduplicateOperator extends PartitionOperator {
    private final OptionalLong retentionMicros;
    private final Timers expiries;

    public DeduplicateOperator(Deduplicate node, OperatorContext context) {
        super(node, context);
        this.retentionMicros = node.retentionMicros();
        this.expiries = context.retentionTimers("expiries");
    }

    @Override
    KeyState open(Key key, Entries entries) {
        SortedRows waiting = new SortedRows(entries, WAITING);
        return new KeyState() {
            @Override
            public void add(int input, Row row) {
                if (entries.get(SUMMARY) != null) {
                    return;
                }
                SortedRows.Sorted arrived = place(waiting, row);
                SortedRows.Sorted earliest = waiting.first();
                if (earliest == null) {
                    waiting.add(arrived);
                } else if (Values.compare(arrived.sortKey(), earliest.sortKey()) < 0) {
                    waiting.remove(earliest);
                    waiting.add(arrived);
                }
            }

            @Override
            public long dueAt() {
                SortedRows.Sorted earliest = waiting.first();
                return earliest != null ? passed(earliest.time()) : entries.isEmpty() ? NEVER : endOf(key);
            }

            @Override
            public void step(long watermark, Consumer<Row> out) {
                SortedRows.Sorted earliest = waiting.first();
                if (earliest == null) {
                    entries.remove(SUMMARY);
                    return;
                }
                waiting.remove(earliest);
                entries.put(SUMMARY, List.of());
                if (retentionMicros.isPresent() && endOf(key) == NEVER) {
                    expiries.set(context.nowMicros() + retentionMicros.getAsLong(), key);
                }
                Row row = earliest.row(1);
                row.values()[row.values().length - 1] = 1L;
                emit(row, out);
            }
        };
    }

    @Override
    public AdvanceResult advance(Progress progress, Consumer<Row> out) {
        AdvanceResult rows = super.advance(progress, out);
        // The retention clock ends with the sources, but a temporal join can hold their rows until its table ends too.
        long clock = progress.watermark() >= Times.END
                ? Times.END
                : Math.min(progress.retentionClock(), context.nowMicros());
        List<Timers.Timer> expired = expiries.takeDue(clock);
        expired.forEach(timer -> state.want(timer.key()));
        context.fetch();
        expired.forEach(timer -> state.of(timer.key()).remove(SUMMARY));
        return expiries.hasDue(clock) ? AdvanceResult.MORE_IS_DUE : rows;
    }
}
