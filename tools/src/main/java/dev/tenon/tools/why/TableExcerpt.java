package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.TableMatcher;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.table.Version;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.task.DryRun;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of a table that some probes can match, with their versions from the input history and from the state. */
final class TableExcerpt {
    /** A table row as it stood from a wall-clock time on. A null version means that the row did not exist. */
    record RowAsOf(long since, @Nullable Version version) {}

    private final Explainer.Case explainer;
    private final Table table;
    private final RowSelector wanted;
    private final RowSearch search;
    private final Set<Key> keys = new LinkedHashSet<>();
    private final Map<Key, Set<Key>> byJoinKey = new HashMap<>();
    private final Map<Key, List<Version>> histories = new HashMap<>();
    private final Map<Key, List<RowAsOf>> stood = new HashMap<>();

    TableExcerpt(Explainer.Case explainer, Join planned, TableMatcher join, List<TableMatcher.Probe> probes) {
        this.explainer = explainer;
        this.table = join.table();
        this.wanted = RowSelector.ofKey(
                planned,
                Side.RIGHT,
                probes.stream().map(TableMatcher.Probe::key).collect(Collectors.toSet()));
        this.search = new RowSearch(table, List.of(wanted), explainer.builder());
        probes.stream()
                .map(TableMatcher.Probe::tableKey)
                .filter(Objects::nonNull)
                .forEach(keys::add);
        LiveState state = explainer.state();
        if (join.needsIndex()) {
            explainer
                    .evidence()
                    .changes(table, (input, arrived) -> valuesOf(input).ifPresent(this::index));
            keys.addAll(state == null ? Set.of() : state.indexed(table, planned.number(), wanted.keys()));
        }
        replay();
        if (state != null) {
            addStored(state, join.needsIndex());
        }
    }

    /** The keys of the rows that a probe may match. */
    Collection<Key> candidates(TableMatcher.Probe probe) {
        return probe.tableKey() != null ? List.of(probe.tableKey()) : byJoinKey.getOrDefault(probe.key(), Set.of());
    }

    /** Returns a key's versions, oldest first, with a delete wherever a truncate or a snapshot has ended one. */
    List<Version> versions(Key key) {
        return requireNonNull(histories.get(key));
    }

    @Nullable
    Version at(Key key, long timeMicros) {
        return at(versions(key), timeMicros);
    }

    private static @Nullable Version at(List<Version> versions, long timeMicros) {
        return versions.stream()
                .filter(version -> version.timeMicros() <= timeMicros)
                .reduce((earlier, later) -> later)
                .filter(version -> !version.isDelete())
                .orElse(null);
    }

    /**
     * Returns what a lookup would have found after each change, in arrival order. Empty if the history has no changes.
     */
    List<RowAsOf> stood(Key key) {
        return stood.getOrDefault(key, List.of());
    }

    private void index(@Nullable Object[] values) {
        Key joinKey = wanted.keyOf(values);
        if (joinKey != null && wanted.keys().contains(joinKey)) {
            Key key = Key.ofColumns(table.key(), values);
            keys.add(key);
            byJoinKey.computeIfAbsent(joinKey, unused -> new LinkedHashSet<>()).add(key);
            explainer.checkSize(keys.size());
        }
    }

    private void replay() {
        Set<Key> touched = new HashSet<>();
        DryRun.PartOfTable part = explainer.dryRun().partOf(table, key -> {
            if (keys.contains(key)) {
                touched.add(key);
            }
            return keys.contains(key);
        });
        explainer.evidence().changes(table, (input, arrived) -> {
            if (input instanceof Input.Change change) {
                valuesOf(input).ifPresent(values -> search.takes(values, () -> Phrases.name(table, change.origin())));
                int clearings = part.rows().state().order.truncateMarkers.size();
                part.apply(change, arrived);
                boolean hasCleared = part.rows().state().order.truncateMarkers.size() > clearings;
                // Stream rows wait for a snapshot and for a table's file, so those count as present from the beginning.
                boolean isBeforeRows = change.origin() instanceof Origin.Offset offset
                        && offset.split().judgesOwnLateness();
                for (Key key : hasCleared ? union(stood.keySet(), touched) : touched) {
                    Version now = part.rows().at(key, Times.END);
                    boolean isSnapshot = now != null && now.timeMicros() == Times.BEGINNING;
                    stood.computeIfAbsent(key, unused -> new ArrayList<>())
                            .add(new RowAsOf(isBeforeRows || isSnapshot ? Times.BEGINNING : arrived, now));
                }
                touched.clear();
            } else if (input instanceof Input.Unreadable bad) {
                wanted.mentionedIn(bad.raw())
                        .ifPresent(key -> AdmissionExplainer.mention(
                                explainer.builder(),
                                Phrases.name(table, bad.origin()),
                                wanted.words(key),
                                "was rejected: " + bad.reason()));
            }
        });
        keys.forEach(key -> histories.put(
                key,
                stood.containsKey(key)
                        ? part.rows().history(key).timeline(part.rows().state().order)
                        : List.of()));
    }

    private static Set<Key> union(Set<Key> some, Set<Key> others) {
        return Stream.concat(some.stream(), others.stream()).collect(Collectors.toSet());
    }

    /**
     * Merges two lists of versions. The history has those that the state has pruned, and the state has those from
     * before and after the history.
     */
    private static List<Version> merged(List<Version> known, List<Version> stored) {
        if (known.isEmpty()) {
            return stored;
        }
        Version last = known.get(known.size() - 1);
        List<Version> all = new ArrayList<>();
        stored.stream()
                .filter(each -> each.timeMicros() < known.get(0).timeMicros())
                .forEach(all::add);
        all.addAll(known);
        stored.stream().filter(each -> each.timeMicros() >= last.timeMicros()).forEach(all::add);
        return all;
    }

    private void addStored(LiveState state, boolean byIndex) {

        Set<Key> asked = new LinkedHashSet<>(keys);
        keys.forEach(key -> asked.addAll(byIndex ? List.of() : KeySimilarity.guesses(key)));
        state.histories(table, asked).forEach((key, stored) -> {
            histories.computeIfPresent(key, (unused, known) -> merged(known, stored));
            Version newest = at(stored, Times.END);
            if (newest != null
                    && search.takes(requireNonNull(newest.knownValues()), () -> "a row of " + table.name())
                    && byIndex) {
                index(requireNonNull(newest.knownValues()));
            }
        });
    }

    private static Optional<@Nullable Object[]> valuesOf(Input input) {
        TableChange change = input instanceof Input.Change tableChange ? tableChange.change() : null;
        return (change instanceof TableChange.Move move ? move.to() : change) instanceof TableChange.Upsert upsert
                ? Optional.of(Arrays.stream(upsert.values())
                        .map(value -> value == TableChange.Unavailable.VALUE ? null : value)
                        .toArray())
                : Optional.empty();
    }
}
