package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.plan.WindowColumn;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The wording that the explanations of windows, partitions and as-of joins share. */
final class StepPhrases {
    /** How many of one row's windows or elements are told. */
    static final int MAX_TOLD = 10;

    static final String IN_NO_WINDOW = "It is in no window, so it goes no further.";

    private StepPhrases() {}

    /** Names the window whose columns start at an index of a row, as in "session from ... until ...". */
    static String window(String noun, Row row, int first) {
        return "%s from %s until %s"
                .formatted(
                        noun,
                        Phrases.time(bound(row, WindowColumn.START, first)),
                        Phrases.time(bound(row, WindowColumn.END, first)));
    }

    static long bound(Row row, WindowColumn column, int first) {
        return (Long) requireNonNull(row.values()[column.index(first)]);
    }

    /** Lists expressions with their values, as in "o.id 7, SUM(o.amount) 12". */
    static String values(List<? extends Expr> expressions, Row row) {
        return expressions.stream()
                .map(each -> each.sql() + " " + Phrases.value(each.type(), each.evaluate(row.values(), new Failures())))
                .collect(Collectors.joining(", "));
    }

    /** Names a group or a partition by its key. */
    static String keyed(String noun, List<Expr> key, Row row) {
        return key.isEmpty() ? "the " + noun + " of all rows" : "the " + noun + " with " + values(key, row);
    }

    static void sayRest(RowTrace trace, int all, String noun) {
        if (all > MAX_TOLD) {
            trace.say("That leaves %s untold.".formatted(Phrases.count(all - MAX_TOLD, noun)));
        }
    }

    /** Says when a row came out. Null if it is still to, which is then told. */
    static @Nullable String cameOut(Explainer.Case explainer, Stateful node, long due, RowTrace trace) {
        // A window's end is due when it is reached, and an exact time a microsecond later.
        boolean isEnd = due % 1000 == 0;
        String time = Phrases.time(isEnd ? due : due - 1);
        LiveState state = explainer.state();
        if (state == null || state.hasReleased(node, due)) {
            return "when the watermark %s %s".formatted(isEnd ? "reached" : "passed", time);
        }
        trace.say(
                Explanation.Outcome.WAITING,
                "It is still waiting, until a tick finds that the watermark has %s %s. %s"
                        .formatted(isEnd ? "reached" : "passed", time, state.watermark(due)));
        return null;
    }

    /** Tells that a story ends here, because what a step gave depends on rows that are not at hand. */
    static void unknown(Explainer.Case explainer, RowTrace trace, String what, String doubt) {
        explainer.builder().mayLackResults();
        trace.say(Explanation.Outcome.UNKNOWN, "%s cannot be known: %s.".formatted(what, doubt));
    }
}
