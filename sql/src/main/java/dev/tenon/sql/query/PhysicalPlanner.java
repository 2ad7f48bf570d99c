package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Exchange;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Result;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a plan ready to run: works out which columns each node stores, and puts an exchange where the partitioning
 * changes.
 */
final class PhysicalPlanner {
    private PhysicalPlanner() {}

    static Plan plan(Plan logical) {
        BitSet selected =
                Exprs.slots(logical.select().stream().map(Plan.Selected::expr).toList());
        Set<String> replicated = logical.tablesSearchedByIndex();
        return Plan.of(new Result(prune(logical.result().input(), selected), logical.select()))
                .rewrite(node -> node instanceof Join join ? withExchanges(join, replicated) : node);
    }

    /** Works out the stored columns of the joins under a node, given the node's columns that later nodes read. */
    private static Node prune(Node node, BitSet needed) {
        if (node instanceof Filter filter) {
            needed.or(slots(filter.condition()));
            return new Filter(prune(filter.input(), needed), filter.condition());
        } else if (node instanceof Join join) {
            needed.or(slots(join.condition()));
            int width = join.left().width();
            return new Join(
                    join.number(),
                    join.type(),
                    join.form(),
                    join.key(),
                    join.condition(),
                    prune(join, Side.LEFT, needed.get(0, width)),
                    prune(
                            join,
                            Side.RIGHT,
                            needed.get(width, width + join.right().width())));
        } else if (node instanceof Scan) {
            return node;
        }
        throw new IllegalArgumentException("no rule prunes a " + node.getClass().getSimpleName());
    }

    private static Join.Input prune(Join join, Side side, BitSet needed) {
        Join.Input input = join.input(side);
        join.key().forEach(part -> needed.or(slots(part.of(side))));
        input.node().scans().forEach(scan -> input.node().timeOf(scan).ifPresent(needed::set));
        if (join.form() instanceof JoinForm.WithTable) {
            // A row that waits for its table is tested again.
            needed.or(slots(input.canMatch()));
        }
        List<Integer> stored = needed.stream().boxed().toList();
        needed.or(slots(input.canMatch()));
        return new Join.Input(prune(input.node(), needed), input.canMatch(), stored);
    }

    private static Node withExchanges(Join join, Set<String> replicated) {
        if (replicated.contains(join.scan(Side.RIGHT).feed().name())) {
            return join;
        }
        return join.withInputs(Stream.of(Side.values())
                .map(side -> Exchange.ensure(
                        join.input(side).node(),
                        join.requires(side),
                        join.input(side).canMatch()))
                .toList());
    }

    private static BitSet slots(@Nullable Expr expr) {
        return Exprs.slots(Stream.ofNullable(expr).toList());
    }
}
