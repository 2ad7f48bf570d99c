package dev.tenon.tools.why;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Collects the parts of an {@link Explanation} as they are found. */
final class ExplanationBuilder {
    private static final int MAX_NEAR_MISSES = 10;
    private static final Comparator<Subject> BY_TIME =
            Comparator.comparingLong(subject -> subject.time().orElse(Times.END));

    private record Subject(String name, OptionalLong time, RowTrace trace) {}

    private final Plan plan;
    private final Map<Scan, List<Subject>> subjects = new TreeMap<>(Comparator.comparingInt(Scan::position));
    private final Map<Long, String> results = new LinkedHashMap<>();
    private final Map<String, String> nearMisses = new LinkedHashMap<>();
    private final Set<String> remarks = new LinkedHashSet<>();

    private boolean mayLackResults;

    ExplanationBuilder(Plan plan) {
        this.plan = plan;
    }

    /** Begins the explanation of a relation's row. */
    RowTrace begin(Scan scan, String name, OptionalLong time, String opening) {
        RowTrace trace = new RowTrace(opening);
        subjects.computeIfAbsent(scan, unused -> new ArrayList<>()).add(new Subject(name, time, trace));
        return trace;
    }

    void result(long id, String json) {
        results.put(id, json);
    }

    /** Notes that a row may be in results that are not on record. */
    void mayLackResults() {
        mayLackResults = true;
    }

    /** Adds a near miss, at most once for each spelling of the key. */
    void nearMiss(String spelling, Supplier<String> sentence) {
        if (nearMisses.size() < MAX_NEAR_MISSES) {
            nearMisses.computeIfAbsent(spelling, unused -> sentence.get());
        }
    }

    void remark(String sentence) {
        remarks.add(sentence);
    }

    /**
     * Builds the explanation.
     *
     * @param limit how many rows of each relation are explained
     * @param isWhole whether every row that has arrived was looked at
     */
    Explanation finish(Question question, int limit, List<String> lastRemarks, boolean isWhole) {
        List<Explanation.ExplainedRow> told = new ArrayList<>();
        Map<String, Map<Explanation.Outcome, Long>> counts = new LinkedHashMap<>();
        List<String> tallies = new ArrayList<>();
        subjects.forEach((scan, rows) -> {
            String relation = Phrases.use(plan, scan);
            Map<RowTrace.Fate, List<Subject>> byFate = rows.stream()
                    .sorted(BY_TIME)
                    .collect(Collectors.groupingBy(row -> row.trace().fate(), TreeMap::new, Collectors.toList()));
            byFate.forEach((fate, some) -> counts.computeIfAbsent(relation, unused -> new TreeMap<>())
                    .merge(fate.outcome(), (long) some.size(), Long::sum));
            tallies.add("%s of %s (%s)"
                    .formatted(
                            Phrases.count(rows.size(), "row"),
                            relation,
                            byFate.entrySet().stream()
                                    .map(each -> (byFate.size() == 1
                                                    ? ""
                                                    : Phrases.number(each.getValue()
                                                                    .size()) + " ")
                                            + each.getKey().outcome().word()
                                            + each.getKey().where())
                                    .collect(Collectors.joining(", "))));
            worst(byFate, limit)
                    .forEach(row -> told.add(new Explanation.ExplainedRow(
                            relation,
                            row.name(),
                            row.time(),
                            row.trace().fate().outcome(),
                            row.trace().lines(0).toList())));
            if (rows.size() > limit) {
                remark(
                        "Of %s of %s, %d that fared worst are told. For others, raise the limit or ask for COLUMN=VALUE,COLUMN=VALUE."
                                .formatted(Phrases.count(rows.size(), "row"), relation, limit));
            }
        });
        question.remarks().forEach(this::remark);
        if (subjects.isEmpty() && nearMisses.isEmpty() && question.isByKey()) {
            remark("To go by something other than the " + (Question.isChain(plan) ? "join's " : "")
                    + "key, ask for COLUMN=VALUE" + Question.columnsToName(plan) + ".");
        }
        remarks.addAll(lastRemarks);
        return new Explanation(
                summary(question, tallies, isWhole),
                told,
                counts,
                List.copyOf(results.values()),
                List.copyOf(nearMisses.values()),
                List.copyOf(remarks));
    }

    /**
     * Picks the rows to explain. It takes from each kind of problem in turn, so that a common one does not hide a rare
     * one.
     */
    private static Stream<Subject> worst(Map<RowTrace.Fate, List<Subject>> byFate, int limit) {
        record Ranked(Subject row, boolean isFine, int rank) {}
        return byFate.entrySet().stream()
                .flatMap(kind -> IntStream.range(
                                0, Math.min(limit, kind.getValue().size()))
                        .mapToObj(i ->
                                new Ranked(kind.getValue().get(i), kind.getKey().isFine(), i)))
                .sorted(Comparator.comparing(Ranked::isFine).thenComparingInt(Ranked::rank))
                .limit(limit)
                .map(Ranked::row)
                .sorted(BY_TIME);
    }

    private String summary(Question question, List<String> tallies, boolean isWhole) {
        if (tallies.isEmpty()) {
            return (isWhole
                            ? "No row of %s was found with %s."
                            : "Tenon no longer knows whether a row of %s came with %s: none is on record, but the record is not whole.")
                    .formatted(
                            question.subjects().keySet().stream()
                                    .map(scan -> Phrases.scan(plan, scan))
                                    .distinct()
                                    .collect(Collectors.joining(" or ")),
                            question.words());
        }
        return "Found with %s: %s; %s%s."
                .formatted(
                        question.words(),
                        String.join(" and ", tallies),
                        results.isEmpty() ? "no result" : Phrases.count(results.size(), "result"),
                        mayLackResults ? " on record" : "");
    }
}
