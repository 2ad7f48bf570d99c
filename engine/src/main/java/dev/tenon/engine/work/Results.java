package dev.tenon.engine.work;

import dev.tenon.engine.Output;
import dev.tenon.engine.encode.JsonRows;
import dev.tenon.engine.header.Counts;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.expr.Expr;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.To;
import dev.tenon.join.step.Row;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The end of the chain: the WHERE, the select list, and the result's JSON. */
final class Results {
    private final @Nullable Expr where;
    private final Expr[] select;
    private final int[] timeSlots;
    private final JsonRows json;
    private final OptionalInt keyColumn;

    Results(Plan plan, To to) {
        this.keyColumn = to instanceof To.Kafka kafka ? kafka.key() : OptionalInt.empty();
        this.where = plan.where();
        this.select = plan.select().stream().map(Plan.Selected::expr).toArray(Expr[]::new);
        this.timeSlots = plan.relations().stream()
                .filter(relation -> relation.feed() instanceof Source)
                .flatMapToInt(relation -> relation.timeSlot().stream())
                .toArray();
        this.json = new JsonRows(
                plan.select().stream().map(Plan.Selected::name).toList(),
                Arrays.stream(select).map(Expr::type).toList());
    }

    void emit(Transaction transaction, List<Row> rows) {
        int before = transaction.outputs().size();
        long unmatched = 0;
        @Nullable Object[] values = new Object[select.length];
        for (Row row : rows) {
            if (emit(transaction, row, values) && row.unmatched()) {
                unmatched++;
            }
        }
        transaction.header().count(Counts.RESULTS, transaction.outputs().size() - before);
        transaction.header().count(Counts.UNMATCHED, unmatched);
    }

    private boolean emit(Transaction transaction, Row row, @Nullable Object[] values) {
        if (where != null && !where.holds(row.slots(), transaction.failures())) {
            return false;
        }
        for (int i = 0; i < select.length; i++) {
            values[i] = select[i].evaluate(row.slots(), transaction.failures());
        }
        transaction.emit(new Output(Output.Kind.RESULT, row.id(), timeOf(row), json.encode(values), keyOf(values)));
        return true;
    }

    private byte @Nullable [] keyOf(@Nullable Object[] values) {
        Object key = keyColumn.isPresent() ? values[keyColumn.getAsInt()] : null;
        return key == null ? null : json.text(keyColumn.getAsInt(), key);
    }

    private OptionalLong timeOf(Row row) {
        for (int slot : timeSlots) {
            if (row.slots()[slot] instanceof Long time) {
                return OptionalLong.of(time);
            }
        }
        return OptionalLong.empty();
    }
}
