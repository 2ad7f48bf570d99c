package dev.tenon.engine.work;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.header.Definition;
import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.TableRows;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.expr.Expr;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Relation;
import dev.tenon.join.plan.Side;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Row;
import dev.tenon.join.step.TableJoin;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes a batch of rows through the joins, one join at a time, so that each fetches once for the whole batch. */
final class Chain {
    private static final int ROW_WEIGHT = 96;

    /** A row that is neither late nor rejected, with the values of its source's declared columns. */
    record Accepted(Source source, long id, @Nullable Object[] values) {}

    private final Plan plan;
    private final List<Stage> stages = new ArrayList<>();
    private final Map<String, TableRows> tables = new LinkedHashMap<>();
    private final Results results;

    Chain(Pipeline pipeline, Definition definition) {
        this.plan = pipeline.plan();
        this.results = new Results(plan, pipeline.to());
        Map<Integer, TableJoin> tableJoins = new TreeMap<>();
        for (int i = 0; i < plan.joins().size(); i++) {
            Relation right = plan.relations().get(i + 1);
            if (right.feed() instanceof Table) {
                tableJoins.put(i, new TableJoin(plan.joins().get(i), right, plan.width()));
            }
        }
        for (Table table : pipeline.tables()) {
            Map<Integer, TableJoin> readers = new TreeMap<>(tableJoins);
            readers.values().removeIf(join -> !join.table().name().equals(table.name()));
            tables.put(table.name(), new TableRows(table, definition.layout(table), readers));
        }
        for (int i = 0; i < plan.joins().size(); i++) {
            TableJoin join = tableJoins.get(i);
            stages.add(
                    join == null
                            ? new StreamStage(plan, i, definition)
                            : new TableStage(join, i, rowsOf(join.table()), definition.layout(plan, i, Side.LEFT)));
        }
    }

    List<Buffer> buffers() {
        return stages.stream().flatMap(stage -> stage.buffers().stream()).toList();
    }

    Collection<TableRows> tables() {
        return tables.values();
    }

    TableRows rowsOf(Table table) {
        return requireNonNull(tables.get(table.name()));
    }

    void arrive(Transaction transaction, List<Accepted> rows) {
        pass(transaction, 0, rowsOf(transaction, plan.relations().get(0), rows), rows);
    }

    /**
     * Sweeps in chain order: a join's rows are due only once all that the earlier joins let go has reached it.
     *
     * @return false if more is due than one transaction has room for
     */
    boolean sweep(Transaction transaction, Watermarks watermarks) {
        for (int i = 0; i < stages.size(); i++) {
            List<Row> out = new ArrayList<>();
            Stage.Swept swept = stages.get(i).sweep(transaction, watermarks, into(transaction, out));
            pass(transaction, i + 1, out, List.of());
            if (swept != Stage.Swept.ALL) {
                return swept == Stage.Swept.HELD_BACK;
            }
        }
        long watermark = transaction.header().watermark;
        tables.values().forEach(table -> table.sweptTo(watermark));
        return true;
    }

    private void pass(Transaction transaction, int firstJoin, List<Row> rows, List<Accepted> accepted) {
        List<Row> left = rows;
        for (int i = firstJoin; i < stages.size(); i++) {
            List<Row> right = rowsOf(transaction, plan.relations().get(i + 1), accepted);
            List<Row> out = new ArrayList<>();
            if (!left.isEmpty() || !right.isEmpty()) {
                stages.get(i).arrive(transaction, left, right, into(transaction, out));
            }
            left = out;
        }
        results.emit(transaction, left);
    }

    private List<Row> rowsOf(Transaction transaction, Relation relation, List<Accepted> accepted) {
        List<Row> rows = new ArrayList<>();
        String feed = relation.feed().name();
        Expr filter = relation.filter();
        for (Accepted each : accepted) {
            if (each.source().name().equals(feed)) {
                Row row = Row.of(each.id(), relation, each.values(), plan.width());
                if (filter == null || filter.holds(row.slots(), transaction.failures())) {
                    rows.add(row);
                }
            }
        }
        return rows;
    }

    private static Consumer<Row> into(Transaction transaction, List<Row> rows) {
        return row -> {
            transaction.hold(ROW_WEIGHT);
            rows.add(row);
        };
    }
}
