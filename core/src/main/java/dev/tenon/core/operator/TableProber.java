package dev.tenon.core.operator;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Fetches the table rows that some probes may match, and joins them: all at once where they fit a commit, or else in
 * pages.
 */
final class TableProber {
    /** How many table rows a semi or anti join tries, before it fetches all that have the join key. */
    private static final int SAMPLE_ROWS = 16;

    private static final int PAGE_ROWS = 256;

    private final TableMatcher join;
    private final TableView table;
    private final OperatorContext context;
    private final DeferredProbes deferred;

    TableProber(TableMatcher join, TableView table, OperatorContext context) {
        this.join = join;
        this.table = table;
        this.context = context;
        this.deferred = new DeferredProbes(context, Side.LEFT);
    }

    /**
     * Joins the probes.
     *
     * @param misses takes the probes that match nothing; null if those go on unmatched
     * @param postponed takes those for which the commit has no room
     */
    void meet(
            List<TableMatcher.Probe> probes,
            Consumer<Row> out,
            @Nullable Consumer<TableMatcher.Probe> misses,
            Consumer<TableMatcher.Probe> postponed) {
        if (!join.needsIndex()) {
            meetAtOnce(probes, Map.of(), out, misses);
            return;
        }
        List<TableMatcher.Probe> open = join.endsAtFirstMatch() ? meetSamples(probes, out, misses) : probes;
        if (!context.mustPage()) {
            meetAtOnce(open, table.indexed(keysOf(open)), out, misses);
            return;
        }
        deferred.begin();
        for (int i = 0; i < open.size(); i++) {
            TableMatcher.Probe probe = open.get(i);
            if (i > 0 && context.isFull()) {
                postponed.accept(probe);
            } else if (!meetPaged(probe, DeferredProbes.Task.of(probe.row()), out)) {
                Objects.requireNonNullElse(misses, missed -> join.leave(missed.row(), out))
                        .accept(probe);
            }
        }
        deferred.end();
    }

    /** Resumes the rows that earlier commits could not finish, and returns whether all of them are now finished. */
    boolean resume(Consumer<Row> out) {
        List<DeferredProbes.Task> tasks = deferred.take();
        deferred.resume(tasks, i -> meetPaged(join.probeAgain(tasks.get(i).row()), tasks.get(i), out));
        return isIdle();
    }

    boolean isIdle() {
        return deferred.isEmpty();
    }

    /** Tries a few table rows for each probe, and gives the probes that need the others too. */
    private List<TableMatcher.Probe> meetSamples(
            List<TableMatcher.Probe> probes, Consumer<Row> out, @Nullable Consumer<TableMatcher.Probe> misses) {
        Map<Key, Set<Key>> samples = table.indexed(keysOf(probes), SAMPLE_ROWS);
        List<TableMatcher.Probe> open = new ArrayList<>();
        meetAtOnce(probes, samples, out, probe -> {
            if (requireNonNull(samples.get(probe.key())).size() >= SAMPLE_ROWS) {
                open.add(probe);
            } else if (misses != null) {
                misses.accept(probe);
            } else {
                context.listener().lookedUp(probe.row(), List.of());
                join.leave(probe.row(), out);
            }
        });
        return open;
    }

    private void meetAtOnce(
            List<TableMatcher.Probe> probes,
            Map<Key, Set<Key>> indexed,
            Consumer<Row> out,
            @Nullable Consumer<TableMatcher.Probe> misses) {
        if (join.needsIndex()) {
            table.fetch(indexed.values().stream().flatMap(Set::stream).toList(), index -> Times.END);
        } else {
            table.fetch(
                    probes.stream()
                            .map(probe -> requireNonNull(probe.tableKey()))
                            .toList(),
                    index -> probes.get(index).asOf());
        }
        List<@Nullable Object[]> candidates = new ArrayList<>();
        for (TableMatcher.Probe probe : probes) {
            candidates.clear();
            Key only = probe.tableKey();
            for (Key key : only != null ? List.of(only) : requireNonNull(indexed.get(probe.key()))) {
                @Nullable Object[] values = table.at(key, probe.asOf(), join.columns());
                if (values != null) {
                    candidates.add(values);
                }
            }
            if (misses != null && !join.matchesAny(probe, candidates)) {
                misses.accept(probe);
            } else {
                context.listener().lookedUp(probe.row(), candidates);
                join.meet(probe, candidates, context.failures(), out);
            }
        }
    }

    /**
     * Takes the table rows in the order of their keys' digests, so that a later commit can go on where this one stops.
     * It stops early only after a match, so a deferred row never misses.
     *
     * @return whether the row has matched; if not, nothing has come out
     */
    private boolean meetPaged(TableMatcher.Probe probe, DeferredProbes.Task task, Consumer<Row> out) {
        context.listener().leftOut();
        List<Key> keys = requireNonNull(table.indexed(List.of(probe.key())).get(probe.key())).stream()
                .filter(key -> positionOf(key) >= task.position())
                .sorted(Comparator.comparingLong(TableProber::positionOf))
                .toList();
        Consumer<Row> weighed = DeferredProbes.weighed(context, out);
        boolean matched = task.matched();
        int fetched = 0;
        for (int i = 0; i < keys.size() && !(matched && join.endsAtFirstMatch()); i++) {
            Key key = keys.get(i);
            if (matched && context.isFull() && i > 0 && positionOf(key) != positionOf(keys.get(i - 1))) {
                deferred.add(new DeferredProbes.Task(task.row(), positionOf(key), true));
                return true;
            }
            if (i == fetched) {
                // Start with small fetches, because wide rows that are read but not yet joined could fill the commit.
                fetched = Math.min(keys.size(), i + Math.min(i + 4, PAGE_ROWS));
                table.fetch(keys.subList(i, fetched), index -> Times.END);
            }
            @Nullable Object[] values = table.at(key, probe.asOf(), join.columns());
            matched |= values != null && join.pair(probe, values, context.failures(), weighed);
        }
        if (matched) {
            join.finish(probe, true, out);
        }
        return matched;
    }

    private static long positionOf(Key key) {
        return key.digest() >>> 4;
    }

    private static List<Key> keysOf(List<TableMatcher.Probe> probes) {
        return probes.stream().map(TableMatcher.Probe::key).toList();
    }
}
