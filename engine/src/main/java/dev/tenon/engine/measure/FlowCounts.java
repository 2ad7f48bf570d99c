package dev.tenon.engine.measure;

import dev.tenon.core.operator.Operator;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.plan.Union;
import dev.tenon.core.plan.WindowAssign;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.Header;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Counts, among the header's numbers, the rows that come to a node and leave it, where {@link OperatorStats} does not.
 * The names are stored.
 *
 * @param rowsIn one name for each input; none for a stateful node
 */
public record FlowCounts(List<String> rowsIn, String rowsOut) {
    /**
     * Returns a node's counts, or null if it needs none. A join has its own, a projection and an exchange pass every row
     * on, and what passes a filter just before a result is counted as results.
     */
    public static @Nullable FlowCounts of(Plan plan, Node node) {
        if (node instanceof Stateful stateful) {
            return node instanceof Join
                    ? null
                    : new FlowCounts(List.of(), CounterNames.MEASURED + stateful.number() + "o");
        }
        String kind = kindOf(node);
        if (kind == null
                || (node instanceof Filter && plan.results().stream().anyMatch(result -> result.input() == node))) {
            return null;
        }
        // The name goes by the nearest scan or stateful node below, so that an edit elsewhere does not change it.
        int alike = 0;
        for (Node below = node;
                !(below instanceof Scan || below instanceof Stateful);
                below = below.inputs().get(0)) {
            alike += kind.equals(kindOf(below)) ? 1 : 0;
        }
        String name = CounterNames.MEASURED + kind + alike + plan.idOf(node);
        return new FlowCounts(
                IntStream.range(0, node.inputs().size())
                        .mapToObj(input -> name + ":" + input)
                        .toList(),
                name);
    }

    /** Names the kinds of stateless node that can be counted. */
    static @Nullable String kindOf(Node node) {
        if (node instanceof Union) {
            return "union";
        }
        return node instanceof Filter ? "filter" : node instanceof WindowAssign ? "windows" : null;
    }

    public void arrived(Header header, List<Operator.Batch> inputs) {
        for (int input = 0; input < rowsIn.size(); input++) {
            header.count(rowsIn.get(input), inputs.get(input).size());
        }
    }

    public void left(Header header, int rows) {
        header.count(rowsOut, rows);
    }
}
