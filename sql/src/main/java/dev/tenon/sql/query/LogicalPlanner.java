package dev.tenon.sql.query;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Result;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.spec.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes the nodes of a bound query: a scan for each relation, its joins in the order written, the WHERE and the result.
 */
final class LogicalPlanner {
    private LogicalPlanner() {}

    static Plan plan(BoundQuery query, @Nullable Duration retention) {
        Node node = query.relations().get(0).scan(0);
        for (int right = 1; right < query.relations().size(); right++) {
            node = join(query, node, right, retention);
        }
        Expr where = Exprs.allOf(query.where());
        return Plan.of(new Result(where == null ? node : new Filter(node, where), query.select()));
    }

    private static Join join(BoundQuery query, Node left, int right, @Nullable Duration retention) {
        BoundQuery.Step step = query.steps().get(right - 1);
        Scan scan = query.relations().get(right).scan(right);
        OnClause on = OnClause.of(step.on(), right);
        List<Expr> equalities = on.both().stream()
                .filter(conjunct -> OnClause.equality(conjunct, right) != null)
                .toList();
        if (equalities.isEmpty()) {
            throw new StateErrors(query, right).noKey();
        }
        FormPlanner.Choice choice = new FormPlanner(query, left, scan, retention).choose(on);
        List<Expr> key = new ArrayList<>();
        List<Expr> condition = new ArrayList<>();
        for (Expr conjunct : on.both()) {
            if (!choice.ensured().contains(conjunct)) {
                (OnClause.equality(conjunct, right) != null ? key : condition).add(conjunct);
            }
        }
        // A table keeps every row. If a version that fails the condition were left out, the one before it would match.
        boolean isTable = scan.feed() instanceof Table;
        if (isTable) {
            condition.addAll(on.right());
        }
        return new Join(
                right - 1,
                step.type(),
                choice.form(),
                (key.isEmpty() ? equalities : key)
                        .stream().map(each -> keyPart(query, each, right)).toList(),
                Exprs.allOf(condition),
                new Join.Input(left, Exprs.allOf(on.left()), List.of()),
                new Join.Input(
                        scan,
                        isTable
                                ? null
                                : Exprs.allOf(
                                        on.right().stream().map(query::overScan).toList()),
                        List.of()));
    }

    /** Each half of an equality reads the rows of its own side. */
    private static KeyPart keyPart(BoundQuery query, Expr equality, int right) {
        KeyPart joined = requireNonNull(OnClause.equality(equality, right));
        KeyPart alone = requireNonNull(OnClause.equality(query.overScan(equality), right));
        return new KeyPart(joined.left(), alone.right(), joined.nullSafe());
    }
}
