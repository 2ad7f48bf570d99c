package dev.tenon.engine.work;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.format.Layout;
import dev.tenon.engine.header.Counts;
import dev.tenon.engine.header.Definition;
import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.TableRows;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.expr.Failures;
import dev.tenon.join.plan.Side;
import dev.tenon.join.step.Key;
import dev.tenon.join.step.Row;
import dev.tenon.join.step.TableJoin;
import dev.tenon.join.table.History;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A join with a table. Rows wait until the table is ready and, in a temporal join, has got past their time. */
final class TableStage implements Stage {
    private final TableJoin join;
    private final int position;
    private final TableRows table;
    private final Buffer waiting;

    TableStage(TableJoin join, int position, TableRows table, Layout layout) {
        this.join = join;
        this.position = position;
        this.table = table;
        this.waiting = new Buffer(Definition.bufferName(position, Side.LEFT), layout, false, 0);
    }

    @Override
    public List<Buffer> buffers() {
        return List.of(waiting);
    }

    @Override
    public void arrive(Transaction transaction, List<Row> left, List<Row> right, Consumer<Row> out) {
        List<TableJoin.Probe> now = new ArrayList<>();
        List<TableJoin.Probe> later = new ArrayList<>();
        for (Row row : left) {
            TableJoin.Probe probe = join.probe(row, transaction.failures());
            if (probe == null) {
                join.leave(row, out);
            } else if (table.state().ready && (!join.isTemporal() || probe.asOf() < waiting.keepFrom())) {
                now.add(probe);
            } else {
                later.add(probe);
            }
        }
        keep(transaction, later);
        meet(transaction, now, out);
    }

    @Override
    public Swept sweep(Transaction transaction, Watermarks watermarks, Consumer<Row> out) {
        if (!table.state().ready) {
            return Swept.HELD_BACK;
        }
        long complete = join.isTemporal() ? watermarks.completeBefore(transaction.header(), join.table()) : Times.END;
        List<TableJoin.Probe> due = new ArrayList<>();
        // Their failures were counted when they arrived.
        boolean all =
                waiting.sweep(transaction, complete, row -> due.add(requireNonNull(join.probe(row, new Failures()))));
        meet(transaction, due, out);
        return all ? Swept.ALL : Swept.MORE_IS_DUE;
    }

    private void keep(Transaction transaction, List<TableJoin.Probe> probes) {
        if (probes.isEmpty()) {
            return;
        }
        waiting.open(transaction, probes.size(), waitsFrom(probes.get(0)));
        // Nothing looks for these rows by key, so their ids spread them.
        probes.forEach(probe -> waiting.wantToAdd(probe.row().id()));
        waiting.request(transaction);
        transaction.fetch();
        probes.forEach(probe -> waiting.add(probe.row().id(), waitsFrom(probe), probe.row(), false));
    }

    private long waitsFrom(TableJoin.Probe probe) {
        return join.isTemporal() ? probe.asOf() : 0;
    }

    private void meet(Transaction transaction, List<TableJoin.Probe> probes, Consumer<Row> out) {
        Map<Key, Set<Key>> indexed = join.needsIndex()
                ? table.indexed(
                        transaction,
                        position,
                        probes.stream().map(TableJoin.Probe::key).toList())
                : Map.of();
        List<Key> keys = new ArrayList<>();
        indexed.values().forEach(keys::addAll);
        for (TableJoin.Probe probe : probes) {
            if (probe.tableKey() != null) {
                keys.add(probe.tableKey());
            }
        }
        table.fetch(transaction, keys);
        List<@Nullable Object[]> candidates = new ArrayList<>();
        long beforeSnapshot = 0;
        for (TableJoin.Probe probe : probes) {
            candidates.clear();
            Key only = probe.tableKey();
            for (Key key : only != null ? List.of(only) : requireNonNull(indexed.get(probe.key()))) {
                History.Version version = table.at(key, probe.asOf());
                if (version != null) {
                    candidates.add(requireNonNull(version.values()));
                    if (version.from().timeMicros() == Times.BEGINNING && probe.asOf() < table.state().snapshotTime) {
                        beforeSnapshot++;
                    }
                }
            }
            join.meet(probe, candidates, transaction.failures(), out);
        }
        transaction.header().count(Counts.BEFORE_SNAPSHOT, beforeSnapshot);
    }
}
