package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.TableMatcher;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.Version;
import dev.tenon.core.time.Times;
import dev.tenon.engine.measure.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains what a lookup or a temporal join does with some rows. */
final class TableJoinExplainer {
    private final Explainer.Case explainer;
    private final Join planned;
    private final Scan right;
    private final TableMatcher join;
    private final Table table;
    private final List<JoinArrival> out = new ArrayList<>();

    TableJoinExplainer(Explainer.Case explainer, Join planned) {
        this.explainer = explainer;
        this.planned = planned;
        this.right = planned.scan(Side.RIGHT);
        this.join = new TableMatcher(planned);
        this.table = join.table();
    }

    /** Explains the rows at this join, and returns those that go on to the next. */
    List<JoinArrival> pass(List<JoinArrival> joinArrivals) {
        record Due(JoinArrival joinArrival, RowTrace trace, TableMatcher.Probe probe) {}
        List<Due> due = new ArrayList<>();
        for (JoinArrival joinArrival : joinArrivals) {
            RowTrace trace = joinArrival.trace();
            if (trace == null || joinArrival.barred() != null) {
                continue;
            }
            TableMatcher.Probe probe = join.probe(joinArrival.row(), new Failures());
            if (probe == null) {
                trace.unmatched(
                        table.name(),
                        "It can match nothing in %s: %s. So %s."
                                .formatted(
                                        table.name(),
                                        JoinPhrases.cannotMatch(planned, Side.LEFT, joinArrival.row()),
                                        JoinPhrases.withoutPartner(planned.type(), Side.LEFT)));
                join.leave(joinArrival.row(), row -> out.add(joinArrival.next(row, trace, joinArrival.reached())));
            } else if (!waits(joinArrival, trace, probe)) {
                due.add(new Due(joinArrival, trace, probe));
            }
        }
        if (!due.isEmpty()) {
            TableExcerpt rows = new TableExcerpt(
                    explainer, planned, join, due.stream().map(Due::probe).toList());
            due.forEach(each -> meet(each.joinArrival(), each.trace(), each.probe(), rows));
            remarkOnLateChanges();
        }
        return out;
    }

    /** Adds a remark on what a row with this key would match now. It is used when no such row was found. */
    void remarkOn(Key key) {
        List<KeyPart> parts = planned.key();
        Object[] own = table.key().stream()
                .flatMap(column -> IntStream.range(0, parts.size())
                        .filter(i -> parts.get(i).right() instanceof Slot slot
                                && right.projection().get(slot.index()).equals(column))
                        .limit(1)
                        .mapToObj(key::value))
                .toArray();
        if (!join.needsIndex() && own.length < table.key().size()) {
            return;
        }
        Row none = new Row(0, new Object[planned.left().width()], false);
        TableMatcher.Probe probe =
                new TableMatcher.Probe(none, key, join.needsIndex() ? null : Key.ofValues(own), Times.END);
        TableExcerpt rows = new TableExcerpt(explainer, planned, join, List.of(probe));
        String held = rows.candidates(probe).stream()
                .flatMap(each -> Stream.ofNullable(rows.at(each, Times.END))
                        .map(version -> describe(probe, each, version, rows)))
                .limit(JoinPhrases.MAX_NAMED)
                .collect(Collectors.joining("; "));
        explainer
                .builder()
                .remark(
                        held.isEmpty()
                                ? "As it stands, %s has no row with that key.".formatted(table.name())
                                : "As the table stands, that key leads to " + held + ".");
    }

    private boolean waits(JoinArrival joinArrival, RowTrace trace, TableMatcher.Probe probe) {
        LiveState state = explainer.state();
        if (state == null || explainer.outcomeOf(planned, Side.LEFT, joinArrival.row()) != null) {
            return false;
        }
        if (state.deferred(planned, Side.LEFT).containsKey(joinArrival.row().id())) {
            trace.waiting(table.name(), JoinPhrases.deferred(table.name()));
            explainer.builder().mayLackResults();
            return true;
        }
        boolean waitsInLookup = joinArrival.stored() != null && !join.isTemporal();
        if (waitsInLookup && state.table(table).ready && state.table(table).isLive()) {
            trace.waiting(
                    table.name(),
                    "It is still waiting for %s, until the table has been read up to the moment at which the row came: its partner may be on its way."
                            .formatted(table.name()));
            return true;
        }
        if (!state.table(table).ready || waitsInLookup) {
            trace.waiting(
                    table.name(),
                    "It is still waiting for %s, until the table's snapshot is complete and a tick has come."
                            .formatted(table.name()));
            return true;
        }
        if (join.isTemporal() && (joinArrival.stored() != null || probe.asOf() >= state.keepFrom(planned, Side.LEFT))) {
            trace.waiting(
                    table.name(),
                    "It is still waiting for %s, until the table's watermark passes %s: a change may yet come that is dated before that. %s"
                            .formatted(table.name(), Phrases.time(probe.asOf()), state.watermark(probe.asOf())));
            return true;
        }
        return false;
    }

    private void meet(JoinArrival joinArrival, RowTrace trace, TableMatcher.Probe probe, TableExcerpt rows) {
        Map<Key, @Nullable Version> versions = new LinkedHashMap<>();
        rows.candidates(probe).forEach(key -> versions.put(key, versionMet(joinArrival, probe, key, rows)));
        Map<Key, @Nullable Object[]> found = foundBy(joinArrival);
        if (found == null && !join.isTemporal() && explainer.evidence() instanceof RecentInputHistory) {
            explainer.builder().mayLackResults();
            trace.say(
                    Explanation.Outcome.UNKNOWN,
                    "What it met in %s cannot be known: how the table stood when the row came is on no record."
                            .formatted(table.name()));
            return;
        }
        // The recorded outcome has only values. While the table still agrees with them, its versions give more detail.
        boolean isChanged = found != null && !agree(found, versions);
        Map<Key, @Nullable Object @Nullable []> met = new LinkedHashMap<>();
        if (found != null && isChanged) {
            met.putAll(found);
        } else {
            versions.forEach((key, version) -> met.put(key, version == null ? null : version.knownValues()));
        }
        List<@Nullable Object[]> values = new ArrayList<>();
        List<String> partners = new ArrayList<>();
        List<String> misses = new ArrayList<>();
        for (Key key : met.keySet()) {
            @Nullable Object[] row = met.get(key);
            if (row == null && isForgotten(probe, key, rows)) {
                if (found == null) {
                    explainer.builder().mayLackResults();
                    trace.say(
                            Explanation.Outcome.UNKNOWN,
                            "What it met in %s cannot be known: the versions of that time have left the state."
                                    .formatted(table.name()));
                    return;
                }
            } else if (row == null) {
                misses.add(absence(joinArrival, probe, key, rows));
            } else {
                String words =
                        isChanged ? describe(row) : describe(probe, key, requireNonNull(versions.get(key)), rows);
                if (join.matchesAny(probe, Collections.singletonList(row))) {
                    partners.add(words);
                    values.add(row);
                } else {
                    Row other = Row.of(0, right, row);
                    misses.add("%s fails the ON: %s."
                            .formatted(
                                    Phrases.capital(words), JoinPhrases.mismatch(planned, joinArrival.row(), other)));
                }
            }
        }
        List<RowTrace> places = new ArrayList<>();
        partners.forEach(partner -> places.add(
                places.size() >= JoinPhrases.MAX_NAMED
                        ? trace.untold()
                        : trace.say(
                                Explanation.Outcome.MATCHED,
                                "It matched " + partner
                                        + (planned.type() == JoinType.ANTI
                                                ? ", so the anti join gives no result for it."
                                                : "."))));
        if (partners.isEmpty()) {
            trace.unmatched(
                    table.name(),
                    "It did not find a partner in %s with %s%s, so %s."
                            .formatted(
                                    table.name(),
                                    RowSelector.ofKey(planned, Side.RIGHT, Set.of())
                                            .words(probe.key()),
                                    join.isTemporal() ? " as of " + Phrases.time(probe.asOf()) : "",
                                    JoinPhrases.withoutPartner(planned.type(), Side.LEFT)));
        } else if (partners.size() > JoinPhrases.MAX_NAMED) {
            trace.say("It matched %s more.".formatted(Phrases.number(partners.size() - JoinPhrases.MAX_NAMED)));
        }
        misses.stream().limit(JoinPhrases.MAX_NAMED).forEach(trace::say);
        if (found == null) {
            doubt(joinArrival, probe, rows).ifPresent(trace::say);
        } else if (isChanged) {
            trace.say("That is what it found then; the table may have changed since.");
        }
        JoinArrival.Reached when = join.isTemporal() ? joinArrival.reached().orLater() : joinArrival.reached();
        Iterator<RowTrace> place = places.size() > 1 && planned.type() != JoinType.SEMI
                ? places.iterator()
                : Stream.generate(() -> trace).iterator();
        join.meet(probe, values, new Failures(), row -> out.add(joinArrival.next(row, place.next(), when)));
        explainer.checkSize(out.size());
    }

    /** The table's rows that the record says a row met; null if it does not say. */
    private @Nullable Map<Key, @Nullable Object[]> foundBy(JoinArrival joinArrival) {
        if (!(explainer.outcomeOf(planned, Side.LEFT, joinArrival.row()) instanceof Outcome.LookedUp lookedUp)) {
            return null;
        }
        Map<Key, @Nullable Object[]> found = new LinkedHashMap<>();
        lookedUp.tableRows().forEach(values -> found.put(Key.ofColumns(table.key(), values), values));
        return found;
    }

    private static boolean agree(Map<Key, @Nullable Object[]> found, Map<Key, @Nullable Version> versions) {
        return versions.values().stream().filter(Objects::nonNull).count() == found.size()
                && found.entrySet().stream().allMatch(row -> {
                    Version version = versions.get(row.getKey());
                    return version != null && Arrays.equals(version.knownValues(), row.getValue());
                });
    }

    /** Returns the version that a probe met. A lookup met the row as it stood when the probe arrived. */
    private @Nullable Version versionMet(
            JoinArrival joinArrival, TableMatcher.Probe probe, Key key, TableExcerpt rows) {
        if (join.isTemporal() || rows.stood(key).isEmpty()) {
            return rows.at(key, probe.asOf());
        }
        Version met = null;
        for (TableExcerpt.RowAsOf stood : rows.stood(key)) {
            met = stood.since() <= joinArrival.reached().latest() ? stood.version() : met;
        }
        return met;
    }

    private boolean isForgotten(TableMatcher.Probe probe, Key key, TableExcerpt rows) {
        LiveState state = explainer.state();
        return state != null
                && rows.stood(key).isEmpty()
                && probe.asOf() < state.table(table).earliestNeeded
                && rows.versions(key).stream()
                        .findFirst()
                        .filter(oldest -> oldest.timeMicros() > probe.asOf())
                        .isPresent();
    }

    private String absence(JoinArrival joinArrival, TableMatcher.Probe probe, Key key, TableExcerpt rows) {
        String row = "row with " + keyWords(key);
        List<Version> versions = rows.versions(key);
        if (versions.isEmpty()) {
            // A state forgets a key some time after its delete.
            boolean mayHaveHad = explainer.evidence() instanceof RecentInputHistory;
            return (mayHaveHad ? "The table has no " : "The table has never had a ") + row + ".";
        }
        List<TableExcerpt.RowAsOf> stood = rows.stood(key);
        if (!join.isTemporal()
                && !stood.isEmpty()
                && stood.get(0).since() > joinArrival.reached().latest()) {
            return "The table got its %s only %s after this row had come; a result is never revised."
                    .formatted(
                            row,
                            Phrases.roughSpan(
                                    stood.get(0).since() - joinArrival.reached().latest()));
        }
        Version last = versions.stream()
                .filter(each -> each.timeMicros() <= probe.asOf())
                .reduce((earlier, later) -> later)
                .orElse(null);
        if (last == null) {
            long first = versions.get(0).timeMicros();
            return "The table's %s has no version for that time: its first is dated %s, %s later."
                    .formatted(row, Phrases.time(first, probe.asOf()), Phrases.span(first - probe.asOf()));
        }
        return last.values() == null
                ? "The table's %s was deleted at %s.".formatted(row, Phrases.time(last.timeMicros(), probe.asOf()))
                : "The table's %s had been removed by then.".formatted(row);
    }

    /** Returns a caveat if it is uncertain how the table stood when a live lookup was made. */
    private Optional<String> doubt(JoinArrival joinArrival, TableMatcher.Probe probe, TableExcerpt rows) {
        if (join.isTemporal() || explainer.state() == null) {
            return Optional.empty();
        }
        JoinArrival.Reached reached = joinArrival.reached();
        Collection<Key> keys = rows.candidates(probe);
        if (keys.stream()
                .anyMatch(
                        key -> rows.stood(key).isEmpty() && !rows.versions(key).isEmpty())) {
            return Optional.of(
                    "That goes by the table as it stands now. How it stood when the row came is on no record.");
        }
        return keys.stream()
                .flatMap(key -> rows.stood(key).stream())
                .map(TableExcerpt.RowAsOf::since)
                .filter(since -> since != Times.BEGINNING && since >= reached.earliest() && since <= reached.latest())
                .max(Long::compare)
                .map(since ->
                        "That is, if the row came to this join after the change that arrived at %s; which was first is on no record."
                                .formatted(Phrases.time(since)));
    }

    private void remarkOnLateChanges() {
        LiveState state = explainer.state();
        long late = state == null || !join.isTemporal()
                ? 0
                : state.status().feed(table).late();
        if (late > 0) {
            explainer
                    .builder()
                    .remark(
                            "The table %s has had %s. This story counts them in, but a result that was made before one came has the older values."
                                    .formatted(table.name(), Phrases.count(late, "late change")));
        }
    }

    private String describe(@Nullable Object[] values) {
        IntStream shown = IntStream.concat(
                        table.key().stream().mapToInt(Integer::intValue),
                        right.projection().stream().mapToInt(Integer::intValue))
                .distinct();
        return "the row of %s with %s".formatted(table.name(), Phrases.columns(table, shown, values));
    }

    private String describe(TableMatcher.Probe probe, Key key, Version version, TableExcerpt rows) {
        String row = describe(requireNonNull(version.knownValues()));
        if (!join.isTemporal()) {
            return row;
        }
        long from = version.timeMicros();
        String until = rows.versions(key).stream()
                .map(each -> each.timeMicros())
                .filter(time -> time > probe.asOf())
                .findFirst()
                .map(time -> " until " + Phrases.time(time, probe.asOf()))
                .orElse("");
        return "%s (its version from %s%s)"
                .formatted(row, from == Times.BEGINNING ? "the snapshot" : Phrases.time(from, probe.asOf()), until);
    }

    private String keyWords(Key key) {
        return RowSelector.ofColumns(table, table.key(), key).words(key);
    }
}
