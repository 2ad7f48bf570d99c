package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Source;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Collects the rows that arrive at each join from the input history and from the state, each of them once. The subjects
 * are the rows that the question asks about.
 */
final class JoinInputCollector {
    private final Explainer.Case explainer;
    private final Plan plan;
    private final AdmissionExplainer openings;
    /** The subjects of the first source that only the state has. */
    private final List<JoinArrival> partial = new ArrayList<>();

    JoinInputCollector(Explainer.Case explainer) {
        this.explainer = explainer;
        this.plan = explainer.plan();
        this.openings = new AdmissionExplainer(
                plan,
                explainer.pipeline().output(),
                explainer.lateness(),
                explainer.builder(),
                explainer.state() == null);
    }

    /** The first source's subjects. */
    List<JoinArrival> first(Scan scan) {
        List<JoinArrival> arrivals =
                gather(scan, explainer.question().subjects().get(scan), null);
        arrivals.stream().filter(JoinArrival::isPartial).forEach(partial::add);
        return arrivals;
    }

    /** Returns the subjects of a join's right source, and its rows that share a key with the left side. */
    List<JoinArrival> right(Join join, List<JoinArrival> left) {
        Scan scan = join.scan(Side.RIGHT);
        return gather(
                scan,
                explainer.question().subjects().get(scan),
                RowSelector.ofKey(join, Side.RIGHT, keys(join, Side.LEFT, left)));
    }

    /** Adds to the first join's left side the possible partners of its right side's subjects. */
    List<JoinArrival> withPartnersOf(Join join, List<JoinArrival> right, List<JoinArrival> left) {
        if (explainer.question().isByKey()) {
            return left;
        }
        Set<Key> keys = keys(
                join,
                Side.RIGHT,
                right.stream().filter(arrival -> arrival.trace() != null).toList());
        Map<Long, JoinArrival> all = new HashMap<>();
        left.forEach(arrival -> all.put(arrival.row().id(), arrival));
        return Stream.concat(
                        left.stream(),
                        gather(join.scan(Side.LEFT), null, RowSelector.ofKey(join, Side.LEFT, keys)).stream()
                                .filter(arrival ->
                                        !all.containsKey(arrival.row().id())))
                .toList();
    }

    /**
     * Marks the left rows that a later join has stored, and adds those it has stored whose source rows were not found.
     */
    List<JoinArrival> withKept(Join join, List<JoinArrival> left) {
        IdentityHashMap<Scan, Function<Row, @Nullable Object[]>> readers = new IdentityHashMap<>();
        join.left()
                .node()
                .scans()
                .forEach(scan -> readers.put(scan, valuesOf(scan, join.left().node())));
        Map<Long, JoinArrival> arrivals = new LinkedHashMap<>();
        left.forEach(arrival -> arrivals.put(arrival.row().id(), arrival));
        scan(join, Side.LEFT, keys(join, Side.LEFT, left), found -> {
            if (arrivals.computeIfPresent(found.row().id(), (id, arrival) -> arrival.storedAs(found.stored()))
                    == null) {
                explainer.question().subjects().entrySet().stream()
                        .filter(subject -> readers.containsKey(subject.getKey())
                                && subject.getValue()
                                        .isIn(requireNonNull(readers.get(subject.getKey()))
                                                .apply(found.row())))
                        .findFirst()
                        .ifPresent(subject -> arrivals.put(
                                found.row().id(), openings.ofKeptLater(subject.getKey(), join, found, partial)));
            }
        });
        return List.copyOf(arrivals.values());
    }

    /** Marks the rows that one side of a join has stored, and adds the other stored rows of its partners' keys. */
    List<JoinArrival> withStored(Join join, Side side, List<JoinArrival> rows, Set<Key> ofPartners) {
        Set<Key> keys = keys(join, side, rows);
        keys.addAll(ofPartners);
        Map<Long, RowAtJoin> kept = new LinkedHashMap<>();
        scan(join, side, keys, found -> {
            if (keys.contains(Key.of(join.key(), side, found.row(), new Failures()))) {
                kept.put(found.row().id(), found);
                explainer.checkSize(kept.size());
            }
        });
        List<JoinArrival> all = new ArrayList<>();
        for (JoinArrival each : rows) {
            RowAtJoin found = each.barred() == null ? kept.remove(each.row().id()) : null;
            all.add(found == null ? each : each.storedAs(found.stored()));
        }
        String name = "a row of " + Phrases.rows(plan, join.input(side).node());
        kept.values()
                .forEach(found ->
                        all.add(new JoinArrival(found.row(), name, null, null, found.reached(), true, found.stored())));
        return all;
    }

    /** Returns a source's subjects and partners, from the history and from a join that reads it directly. */
    List<JoinArrival> gather(Scan scan, @Nullable RowSelector subjects, @Nullable RowSelector partners) {
        List<RowSelector> wanted = Stream.of(subjects, partners)
                .filter(each -> each != null && !each.keys().isEmpty())
                .toList();
        if (wanted.isEmpty()) {
            return List.of();
        }
        Source source = (Source) scan.feed();
        Function<Row, @Nullable Object[]> valuesOf = valuesOf(scan, scan);
        RowSearch search = new RowSearch(source, wanted, explainer.builder());
        Map<Long, RowAtJoin> kept = new LinkedHashMap<>();
        for (Plan.Port port : plan.readersOf(scan)) {
            if (!(port.node() instanceof Join join)) {
                continue;
            }
            Set<Key> keys =
                    wanted.stream().flatMap(each -> each.keys().stream()).collect(Collectors.toSet());
            scan(join, Side.ofInput(port.input()), keys, found -> {
                if (search.takes(valuesOf.apply(found.row()), () -> "a row of " + source.name() + " in the state")) {
                    kept.put(found.row().id(), found);
                    explainer.checkSize(kept.size());
                }
            });
        }
        List<JoinArrival> arrivals = new ArrayList<>();
        for (RecordedRow seen : onRecord(source, search)) {
            openings.of(scan, seen, subjects, wanted).ifPresent(arrival -> {
                RowAtJoin found = seen.isAccepted() ? kept.remove(arrival.row().id()) : null;
                arrivals.add(found == null ? arrival : arrival.storedAs(found.stored()));
            });
        }
        kept.values().forEach(found -> {
            @Nullable Object[] values = valuesOf.apply(found.row());
            arrivals.add(openings.ofKept(scan, found, values, subjects != null && subjects.isIn(values)));
        });
        return arrivals;
    }

    private Collection<RecordedRow> onRecord(Source source, RowSearch search) {
        // An accepted event can arrive again after its id is forgotten, and is then late. Both arrivals are kept.
        record Identity(long id, boolean isAccepted) {}
        Map<Identity, RecordedRow> all = new LinkedHashMap<>();
        Consumer<RecordedRow> add = seen -> {
            all.putIfAbsent(new Identity(seen.id(), seen.isAccepted()), seen);
            explainer.checkSize(all.size());
        };
        explainer.evidence().rows(source, search, add);
        LiveState state = explainer.state();
        if (state != null) {
            Set<String> dropped = all.values().stream()
                    .filter(seen -> !seen.isAccepted())
                    .map(seen -> seen.origin().id())
                    .collect(Collectors.toSet());
            state.dropped(source).stream()
                    .filter(seen -> !dropped.contains(seen.origin().id()) && search.takes(seen.input()))
                    .forEach(add);
        }
        return all.values();
    }

    /** Passes on each row that is stored at one side of a join, or recently was. */
    private void scan(Join join, Side side, Set<Key> keys, Consumer<RowAtJoin> found) {
        LiveState state = explainer.state();
        if (state == null) {
            return;
        }
        Map<Long, RowAtJoin> others = new LinkedHashMap<>();
        if (explainer.evidence() instanceof RecentInputHistory recent) {
            recent.rowsAt(join.number(), side)
                    .forEach(past -> others.put(past.row().id(), past));
        }
        state.deferred(join, side).values().forEach(row -> others.put(row.id(), RowAtJoin.deferred(row)));
        boolean isWhole = state.scan(join, side, keys, stored -> {
            others.remove(stored.row().id());
            found.accept(RowAtJoin.kept(stored));
        });
        others.values().forEach(found);
        if (!isWhole && explainer.evidence() instanceof RecentInputHistory recent && !recent.isWhole()) {
            explainer
                    .builder()
                    .remark(
                            ("The state is large, so only about %s rows on each side of a join were looked through. That finds all that a join of streams keeps under"
                                            + " a key; but near misses, rows asked for by other columns and rows that wait for a table may be missing.")
                                    .formatted(Phrases.number(LiveState.MAX_SCANNED_ROWS)));
        }
    }

    static Set<Key> keys(Join join, Side side, List<JoinArrival> arrivals) {
        return arrivals.stream()
                .map(arrival -> Key.of(join.key(), side, arrival.row(), new Failures()))
                .filter(Objects::nonNull)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** Reads a scan's declared columns from a node's rows, as far as those have them. */
    private static Function<Row, @Nullable Object[]> valuesOf(Scan scan, Node node) {
        List<OptionalInt> indexes = IntStream.range(
                        0, scan.feed().schema().columns().size())
                .mapToObj(declared -> node.indexOf(scan, declared))
                .toList();
        return row -> {
            @Nullable Object[] values = new Object[indexes.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] =
                        indexes.get(i).isPresent() ? row.values()[indexes.get(i).getAsInt()] : null;
            }
            return values;
        };
    }
}
