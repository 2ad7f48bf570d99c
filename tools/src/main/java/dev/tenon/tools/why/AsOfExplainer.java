package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.AsOfJoin;
import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Explains which right row each left row of an as-of join was paired with. */
final class AsOfExplainer {
    /** A left row, what the operator gives for it, and the right row that it chose. */
    private record Pair(
            JoinArrival left,
            OperatorRun.Emitted emitted,
            @Nullable JoinArrival right) {}

    private final Explainer.Case explainer;
    private final AsOfJoin join;
    private final GraphExplainer graph;
    private final int width;
    private final List<JoinArrival> out = new ArrayList<>();

    AsOfExplainer(Explainer.Case explainer, AsOfJoin join, GraphExplainer graph) {
        this.explainer = explainer;
        this.join = join;
        this.graph = graph;
        this.width = join.left().columns().size();
    }

    /** Explains the rows of both sides, and returns the pairs that have come out. */
    List<JoinArrival> pass(List<JoinArrival> left, List<JoinArrival> right) {
        Set<Key> keys =
                new LinkedHashSet<>(RowDemand.sharing(join.keyOf(1), right).values());
        GraphExplainer.Peers lefts =
                graph.peers(join.left(), new RowDemand(join.keyOf(0), Set.copyOf(keys), List.of()), left);
        keys.addAll(RowDemand.sharing(join.keyOf(0), left).values());
        GraphExplainer.Peers rights = graph.peers(join.right(), new RowDemand(join.keyOf(1), keys, List.of()), right);

        List<Pair> pairs = pairs(lefts.rows(), rights.rows());
        Map<Long, List<Pair>> byRight = new HashMap<>();
        for (Pair pair : pairs) {
            if (pair.left().trace() != null) {
                tellLeft(pair, pair.left().trace(), rights.doubt());
            }
            if (pair.right() != null) {
                byRight.computeIfAbsent(pair.right().row().id(), unused -> new ArrayList<>())
                        .add(pair);
            }
        }
        String doubt = rights.doubt() == null ? lefts.doubt() : rights.doubt();
        right.forEach(own -> tellRight(own, byRight.getOrDefault(own.row().id(), List.of()), doubt));
        return out;
    }

    /** Runs the join as a left join, which gives each left row once, and tells the rows of each pair by their values. */
    private List<Pair> pairs(List<JoinArrival> lefts, List<JoinArrival> rights) {
        Map<List<@Nullable Object>, List<JoinArrival>> leftByValues = byValues(lefts);
        Map<List<@Nullable Object>, List<JoinArrival>> rightByValues = byValues(rights);
        List<Pair> pairs = new ArrayList<>();
        for (OperatorRun.Emitted each : OperatorRun.of(join.asLeftJoin(), List.of(rowsOf(lefts), rowsOf(rights)))) {
            List<@Nullable Object> values = Arrays.asList(each.row().values());
            List<JoinArrival> equal = requireNonNull(leftByValues.get(values.subList(0, width)));
            JoinArrival left = equal.remove(equal.size() - 1);
            // Of equal right rows, the one with the greatest id is the latest.
            JoinArrival right = values.get(width + join.rightTime()) == null
                    ? null
                    : Collections.max(
                            requireNonNull(rightByValues.get(values.subList(width, values.size()))),
                            Comparator.comparingLong(row -> row.row().id()));
            pairs.add(new Pair(left, each, right));
        }
        return pairs;
    }

    private static List<Row> rowsOf(List<JoinArrival> arrivals) {
        return arrivals.stream().map(JoinArrival::row).toList();
    }

    private static Map<List<@Nullable Object>, List<JoinArrival>> byValues(List<JoinArrival> rows) {
        return rows.stream()
                .collect(Collectors.groupingBy(
                        each -> Arrays.asList(each.row().values()), Collectors.toCollection(ArrayList::new)));
    }

    private void tellLeft(Pair pair, RowTrace trace, @Nullable String doubt) {
        Row row = pair.left().row();
        String other = Phrases.rows(explainer.plan(), join.right());
        String alone = JoinPhrases.withoutPartner(join.type(), Side.LEFT);
        JoinArrival right = pair.right();
        if (pair.emitted().due() == Times.BEGINNING) {
            String why = Phrases.failing(join.leftCanMatch(), row.values()).orElse("its key or its time is NULL");
            trace.unmatched(other, "It can match nothing in %s: %s. So %s.".formatted(other, why, alone));
        } else if (StepPhrases.cameOut(explainer, join, pair.emitted().due(), trace) == null) {
            return;
        } else if (doubt != null) {
            StepPhrases.unknown(explainer, trace, "Its as-of partner in " + other, doubt);
            return;
        } else if (right == null) {
            trace.unmatched(
                    other,
                    "It has no as-of partner: no row of %s%s has %s. So %s."
                            .formatted(other, keyWords(Side.LEFT, row), join.timeText(Expr::sql), alone));
        } else {
            trace.say(
                    Explanation.Outcome.MATCHED,
                    "It matched %s, its as-of partner: the latest row%s that has %s."
                            .formatted(
                                    describe(right, join.rightTime()),
                                    keyWords(Side.LEFT, row),
                                    join.timeText(Expr::sql)));
        }
        if (right != null || join.type().emitsUnmatched(Side.LEFT)) {
            passOn(pair, trace);
        }
    }

    private void tellRight(JoinArrival own, List<Pair> pairs, @Nullable String doubt) {
        RowTrace trace = requireNonNull(own.trace());
        String other = Phrases.rows(explainer.plan(), join.left());
        LiveState state = explainer.state();
        if (doubt != null) {
            StepPhrases.unknown(explainer, trace, "Which rows of " + other + " had it as their as-of partner", doubt);
            return;
        }
        List<Pair> made = pairs.stream()
                .filter(pair ->
                        state == null || state.hasReleased(join, pair.emitted().due()))
                .toList();
        if (made.isEmpty()) {
            trace.unmatched(
                    other,
                    "No row of %s%s has had it as its as-of partner%s."
                            .formatted(other, keyWords(Side.RIGHT, own.row()), state == null ? "" : " so far"));
        }
        for (int i = 0; i < made.size(); i++) {
            Pair pair = made.get(i);
            RowTrace said = i < StepPhrases.MAX_TOLD
                    ? trace.say(
                            Explanation.Outcome.MATCHED,
                            "It is the as-of partner of " + describe(pair.left(), join.leftTime()) + ".")
                    : trace.untold();
            // If the question is about both rows, the pair is followed only in the left one's explanation.
            if (pair.left().trace() == null) {
                passOn(pair, said);
            }
        }
        StepPhrases.sayRest(trace, made.size(), "pair");
    }

    private void passOn(Pair pair, RowTrace trace) {
        out.add(pair.left()
                .next(pair.emitted().row(), trace, pair.left().reached().orLater()));
    }

    private String keyWords(Side side, Row row) {
        return join.key().isEmpty() ? "" : " with " + StepPhrases.values(join.keyOf(side.input()), row);
    }

    private static String describe(JoinArrival row, int time) {
        return row.name() + " (" + Phrases.bare(Type.TIMESTAMP, row.row().values()[time]) + ")";
    }
}
