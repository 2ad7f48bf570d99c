package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.plan.Unnest;
import dev.tenon.core.plan.WindowColumn;
import dev.tenon.core.spec.Source;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The key by which a question with bare values goes in a plan that is not a chain of joins. */
final class GraphKey {
    private GraphKey() {}

    /**
     * Returns, for each source's scan that has one, the key of the first join, group or partition that its rows reach,
     * as expressions over its own columns. A window's bounds are left out.
     */
    private static Map<Scan, List<Expr>> of(Plan plan) {
        Map<Scan, List<Expr>> keys = new LinkedHashMap<>();
        for (Stateful node : plan.all(Stateful.class)) {
            for (int input = 0; input < node.inputs().size(); input++) {
                Node rows = node.inputs().get(input);
                List<Expr> key = node.keyOf(input).stream()
                        .filter(part -> part.slots().noneMatch(slot -> WindowColumn.of(rows, slot.index()) != null))
                        .toList();
                if (!key.isEmpty()) {
                    pushDown(rows, new RowDemand(key, Set.of(), List.of()), keys);
                }
            }
        }
        return keys;
    }

    private static void pushDown(Node node, RowDemand demand, Map<Scan, List<Expr>> keys) {
        if (node instanceof Scan scan && scan.feed() instanceof Source) {
            keys.putIfAbsent(scan, demand.key());
        }
        for (int input = 0; input < node.inputs().size(); input++) {
            RowDemand below = demand.below(node, input);
            if (below.key().size() == demand.key().size()) {
                pushDown(node.inputs().get(input), below, keys);
            }
        }
    }

    /** Returns the scans of the plan's first key: those under its node, and others whose key has the same names. */
    static Map<Scan, List<Expr>> first(Plan plan) {
        Map<Scan, List<Expr>> keys = of(plan);
        List<Scan> under = plan.all(Stateful.class).stream()
                .filter(node -> !(node instanceof Unnest))
                .map(node -> node.scans().stream().filter(keys::containsKey).toList())
                .filter(scans -> !scans.isEmpty())
                .findFirst()
                .orElse(List.of());
        if (!under.isEmpty()) {
            int parts = requireNonNull(keys.get(under.get(0))).size();
            List<List<String>> names = under.stream()
                    .map(scan -> names(requireNonNull(keys.get(scan))))
                    .toList();
            keys.values().removeIf(key -> key.size() != parts || !names.contains(names(key)));
        }
        return keys;
    }

    private static List<String> names(List<Expr> key) {
        return key.stream().map(Phrases::name).toList();
    }
}
