package dev.tenon.core.operator;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Times;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides which rows match in a lookup or temporal join. */
public final class TableMatcher {
    /**
     * A row that can match.
     *
     * @param tableKey the one table row that it can match, where the ON fixes it
     * @param asOf the time of the version that it needs
     */
    public record Probe(Row row, Key key, @Nullable Key tableKey, long asOf) {}

    final JoinOutput output;
    private final Join join;
    private final Scan right;
    private final Table table;
    private final @Nullable List<Expr> tableKey;
    private final long lagMicros;

    public TableMatcher(Join join) {
        this.join = join;
        this.output = new JoinOutput(join);
        this.right = join.scan(Side.RIGHT);
        this.table = (Table) right.feed();
        this.tableKey = ((JoinForm.WithTable) join.form()).tableKey();
        this.lagMicros = join.lagMicros(Side.LEFT);
    }

    public Table table() {
        return table;
    }

    /** The table's columns that the query reads. */
    public List<Integer> columns() {
        return right.projection();
    }

    public boolean isTemporal() {
        return join.form() instanceof JoinForm.Temporal;
    }

    /** Whether candidates are found by {@link #indexKey}, since the ON does not fix the table's key. */
    public boolean needsIndex() {
        return tableKey == null;
    }

    /** The join key of a table row; null if it can match nothing. */
    public @Nullable Key indexKey(@Nullable Object[] values) {
        return Key.of(join.key(), Side.RIGHT, Row.of(0, right, values), new Failures());
    }

    /** The earliest version that a row can still ask for, once the plan has advanced to this watermark. */
    public long earliestNeeded(long watermark) {
        return isTemporal() ? watermark - lagMicros : Times.END;
    }

    /** Prepares a row for a lookup. Returns null if it can never match; the caller then passes it to {@link #leave}. */
    public @Nullable Probe probe(Row row, Failures failures) {
        Expr canMatch = join.left().canMatch();
        return canMatch == null || canMatch.holds(row.values(), failures) ? place(row, failures) : null;
    }

    /** Rebuilds the probe of a row that {@link #probe} accepted before. Its failures were counted then. */
    Probe probeAgain(Row row) {
        return requireNonNull(place(row, new Failures()));
    }

    /** Like {@link #probe}, but skips the part of the ON clause that reads only the left side. */
    @Nullable
    Probe place(Row row, Failures failures) {
        Key key = Key.of(join.key(), Side.LEFT, row, failures);
        if (key == null) {
            return null;
        }
        if (join.form() instanceof JoinForm.Temporal temporal) {
            return row.values()[temporal.leftTime()] instanceof Long time
                    ? new Probe(row, key, tableKeyOf(row), time)
                    : null;
        }
        return new Probe(row, key, tableKeyOf(row), Times.END);
    }

    /** Joins a row with the table rows that may match it, each given as the values of the declared columns. */
    public void meet(Probe probe, List<@Nullable Object[]> candidates, Failures failures, Consumer<Row> out) {
        boolean matched = false;
        for (int i = 0; i < candidates.size() && !(matched && endsAtFirstMatch()); i++) {
            matched |= pair(probe, candidates.get(i), failures, out);
        }
        finish(probe, matched, out);
    }

    /** Joins a row with one table row, and returns whether they match. */
    public boolean pair(Probe probe, @Nullable Object[] values, Failures failures, Consumer<Row> out) {
        Row other = Row.of(Key.ofColumns(table.key(), values).digest(), right, values);
        Row both = output.pair(probe.row(), other);
        if (!matches(probe, other, both, failures)) {
            return false;
        }
        output.matches++;
        if (!endsAtFirstMatch()) {
            out.accept(both);
        }
        return true;
    }

    public boolean endsAtFirstMatch() {
        return join.type().endsAtFirstMatch(Side.LEFT);
    }

    /** Completes a probe by emitting the unmatched row or the semi join's row, where the join type has one. */
    public void finish(Probe probe, boolean matched, Consumer<Row> out) {
        if (!matched) {
            leave(probe.row(), out);
        } else if (join.type() == JoinType.SEMI || join.type() == JoinType.MARK) {
            out.accept(output.alone(probe.row()));
        }
    }

    /** Whether {@link #meet} would find a partner. It counts nothing. */
    public boolean matchesAny(Probe probe, List<@Nullable Object[]> candidates) {
        for (@Nullable Object[] values : candidates) {
            Row other = Row.of(0, right, values);
            if (matches(probe, other, output.pair(probe.row(), other), new Failures())) {
                return true;
            }
        }
        return false;
    }

    private boolean matches(Probe probe, Row other, Row both, Failures failures) {
        return probe.key().equals(Key.of(join.key(), Side.RIGHT, other, failures))
                && holds(join.right().canMatch(), other, failures)
                && holds(join.condition(), both, failures);
    }

    /** Handles a row that has found no partner, by emitting it if the join type requires that. */
    public void leave(Row row, Consumer<Row> out) {
        output.leave(Side.LEFT, row, out);
    }

    private @Nullable Key tableKeyOf(Row row) {
        if (tableKey == null) {
            return null;
        }
        @Nullable Object[] values = new Object[tableKey.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = tableKey.get(i).evaluate(row.values(), new Failures());
        }
        return Key.ofValues(values);
    }

    private static boolean holds(@Nullable Expr condition, Row row, Failures failures) {
        return condition == null || condition.holds(row.values(), failures);
    }
}
