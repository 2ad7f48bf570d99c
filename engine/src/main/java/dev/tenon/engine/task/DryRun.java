package dev.tenon.engine.task;

import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.spec.Expectation;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Lateness;
import dev.tenon.engine.Input;
import dev.tenon.engine.Output;
import dev.tenon.engine.expect.Expectations;
import dev.tenon.engine.table.SourceTables;
import dev.tenon.state.Store;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.StateDescriptor;
import dev.tenon.state.keyed.TableRows;
import dev.tenon.state.keyed.Tuning;
import java.util.List;
import java.util.function.Predicate;

/** Runs the engine's own handling of table changes and results in transactions that are never committed. */
public final class DryRun {
    private final Pipeline pipeline;
    private final Store unused;
    private final ResultEmitter results;

    /** A transaction needs a store, but those of a dry run neither read nor write it. */
    public DryRun(Pipeline pipeline, Store unused) {
        this.pipeline = pipeline;
        this.unused = unused;
        List<Expectation> ofOneRow = pipeline.expectations().stream()
                .filter(each -> each.rule() instanceof Expectation.Check)
                .toList();
        Expectations checks =
                new Expectations(pipeline.cutDown(pipeline.plan(), ofOneRow), new Lateness(pipeline.plan()), 0);
        this.results = new ResultEmitter(pipeline, checks);
    }

    /**
     * Returns the output for a row that has passed all joins and the WHERE clause. A {@code unique} rule is not
     * checked.
     *
     * @throws PauseSignal if an expectation stops the pipeline at it
     */
    public List<Output> outputsOf(Row row, Header header) {
        Transaction transaction = transaction(header, 0);
        results.emit(transaction, List.of(row));
        return transaction.outputs();
    }

    /** An empty table that follows every change, and holds only the rows with chosen keys. */
    public PartOfTable partOf(Table table, Predicate<Key> keeps) {
        return new PartOfTable(table, keeps);
    }

    /** A table that holds only chosen keys, and never prunes a version; see {@link #partOf}. */
    public final class PartOfTable {
        private final Header header = new Header();
        private final Tables tables;
        private final TableRows rows;

        private PartOfTable(Table table, Predicate<Key> keeps) {
            tables = new Tables(pipeline, StateDescriptor.of(pipeline), new Partitioner(pipeline, 0, keeps));
            rows = tables.rowsOf(table);
            rows.follow(header);
        }

        public void apply(Input.Change change, long arrivedMicros) {
            if (SourceTables.judge(header, change, false) == null) {
                new TableChanges(transaction(header, arrivedMicros), tables, false).apply(List.of(change));
            }
        }

        public TableRows rows() {
            return rows;
        }
    }

    private Transaction transaction(Header header, long nowMicros) {
        return new Transaction(unused, Store.NO_STATE, header, nowMicros, 1, Tuning.DEFAULT);
    }
}
