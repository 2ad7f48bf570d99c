package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.UnnestOperator;
import dev.tenon.core.plan.Exchange;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Project;
import dev.tenon.core.plan.Union;
import dev.tenon.core.plan.Unnest;
import dev.tenon.core.plan.WindowAggregate;
import dev.tenon.core.plan.WindowAssign;
import dev.tenon.core.plan.WindowColumn;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Explains the nodes that take each row by itself: filters, projections, unions, UNNEST and fixed windows. A row that
 * takes no part goes on untold, so that a join can say what it would have matched.
 */
final class StatelessExplainer {
    private final Explainer.Case explainer;
    private final Node node;
    private final List<Slot> columns;
    private final List<JoinArrival> out = new ArrayList<>();

    StatelessExplainer(Explainer.Case explainer, Node node) {
        this.explainer = explainer;
        this.node = node;
        this.columns = node.columns();
    }

    /** Explains the rows of each input, and returns those that go on. */
    List<JoinArrival> pass(List<List<JoinArrival>> inputs) {
        if (node instanceof Exchange) {
            return inputs.get(0);
        }
        for (int input = 0; input < inputs.size(); input++) {
            for (JoinArrival each : inputs.get(input)) {
                pass(input, each);
                explainer.checkSize(out.size());
            }
        }
        return out;
    }

    private void pass(int input, JoinArrival arrival) {
        RowTrace trace = arrival.barred() == null ? requireNonNull(arrival.trace()) : RowTrace.silent();
        List<Row> rows = rowsOf(input, arrival.row());
        if (node instanceof Filter filter && rows.isEmpty()) {
            drop(filter, arrival, trace);
        } else if (node instanceof Unnest unnest) {
            unnest(unnest, arrival, trace, rows);
        } else if (node instanceof WindowAssign && rows.isEmpty()) {
            trace.say(Explanation.Outcome.FILTERED, StepPhrases.IN_NO_WINDOW);
        } else if (node instanceof WindowAssign) {
            int first = WindowColumn.firstOf(node);
            branch(
                    arrival,
                    trace,
                    rows,
                    "window",
                    row -> "It is in the " + StepPhrases.window("window", row, first) + ".");
        } else {
            if (node instanceof Union) {
                trace.say("It goes through branch %d of a UNION ALL of %d."
                        .formatted(input + 1, node.inputs().size()));
            }
            rows.forEach(row -> out.add(arrival.as(row)));
        }
    }

    private List<Row> rowsOf(int input, Row row) {
        if (node instanceof Unnest unnest) {
            return UnnestOperator.rowsOf(unnest, row);
        }
        List<List<Row>> inputs =
                new ArrayList<>(Collections.nCopies(node.inputs().size(), List.of()));
        inputs.set(input, List.of(row));
        return OperatorRun.of(node, inputs).stream()
                .map(OperatorRun.Emitted::row)
                .toList();
    }

    private void drop(Filter filter, JoinArrival arrival, RowTrace trace) {
        Node below = filter.input();
        while (below instanceof Project || below instanceof Filter) {
            below = below.inputs().get(0);
        }
        boolean isGroup = below instanceof WindowAggregate;
        String fails = "fails the %s: %s"
                .formatted(
                        isGroup ? "HAVING or WHERE" : "WHERE",
                        Phrases.failing(filter.condition(), arrival.row().values())
                                .orElse(filter.condition().sql()));
        trace.say(
                Explanation.Outcome.FILTERED,
                (isGroup ? "The group" : "It") + " then " + fails + ". So it goes no further.");
        out.add(arrival.barredFor(fails));
    }

    private void unnest(Unnest unnest, JoinArrival arrival, RowTrace trace, List<Row> rows) {
        String what = unnest.collections().stream().map(Expr::sql).collect(Collectors.joining(", ", "UNNEST(", ")"));
        if (rows.isEmpty() || rows.get(0).id() == UnnestOperator.idWithoutElement(arrival.row())) {
            Expr condition = unnest.condition();
            String none = "%s finds no element%s, with %s."
                    .formatted(
                            what,
                            condition == null ? "" : " for which " + condition.sql() + " is true",
                            StepPhrases.values(unnest.collections(), arrival.row()));
            if (rows.isEmpty()) {
                trace.say(Explanation.Outcome.FILTERED, none + " So it goes no further.");
            } else {
                trace.say(none + " So it goes on once, with NULLs.");
                out.add(arrival.as(rows.get(0)));
            }
            return;
        }
        trace.say("%s makes %s of it.".formatted(what, Phrases.count(rows.size(), "row")));
        List<Slot> parts = columns.subList(unnest.passed().size(), columns.size());
        branch(
                arrival,
                trace,
                rows,
                "row",
                row -> parts.isEmpty() ? "One of them goes on." : "One has " + StepPhrases.values(parts, row) + ".");
    }

    /** Gives each of the rows that one has become a story of its own. */
    private void branch(
            JoinArrival arrival, RowTrace trace, List<Row> rows, String noun, Function<Row, String> opening) {
        for (int i = 0; i < rows.size(); i++) {
            Row row = rows.get(i);
            RowTrace said = i < StepPhrases.MAX_TOLD ? trace.say(opening.apply(row)) : trace.untold();
            out.add(
                    rows.size() == 1 || arrival.barred() != null
                            ? arrival.as(row)
                            : arrival.as(row).tracedBy(said));
        }
        StepPhrases.sayRest(trace, rows.size(), noun);
    }
}
