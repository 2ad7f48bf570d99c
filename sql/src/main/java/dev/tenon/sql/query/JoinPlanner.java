package dev.tenon.sql.query;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import java.util.ArrayList;
import java.util.List;

/** Makes the node of one join: it splits the ON into the key, the conditions on each side, and the rest. */
final class JoinPlanner {
    private final List<JoinInput> earlier;
    private final JoinStep step;
    private final PlanContext context;
    private final boolean isTable;
    private final OnClause on;
    private Node left;
    private Node right;

    /** {@code earlier} has the inputs that the left side is made of, and is read only for errors. */
    JoinPlanner(Node left, List<JoinInput> earlier, Node right, JoinStep written, PlanContext context) {
        Scan table = Relation.tableOf(right);
        List<Expr> conjuncts = new ArrayList<>(written.on());
        if (table != null && right instanceof Filter view) {
            conjuncts.addAll(Exprs.shifted(Exprs.conjuncts(view.condition()), written.first()));
        }
        this.left = left;
        this.earlier = earlier.stream()
                .filter(input -> input.first() < written.first())
                .toList();
        this.right = table == null ? right : table;
        this.step = written.with(written.type(), conjuncts);
        this.context = context;
        this.isTable = table != null;
        this.on = OnClause.of(conjuncts, step.first());
    }

    Join plan() {
        int width = step.first();
        // A subquery is given the conditions on its own rows, as one of them may bound its ROW_NUMBER.
        if (!(right instanceof Scan) && !step.type().emitsUnmatched(Side.RIGHT)) {
            right = Filters.push(right, Exprs.shifted(on.right(), -width));
            on.right().clear();
        }
        if (!(left instanceof Scan) && !(left instanceof Join) && !step.type().emitsUnmatched(Side.LEFT)) {
            left = Filters.push(left, on.left());
            on.left().clear();
        }
        StateErrors errors = new StateErrors(left, earlier, right, step);
        FormPlanner forms = new FormPlanner(left, right, step, errors, context.retention());
        forms.checkAsOf();
        List<Expr> equalities = on.both().stream()
                .filter(conjunct -> OnClause.equality(conjunct, width) != null)
                .toList();
        if (equalities.isEmpty()) {
            throw errors.noKey();
        }
        FormPlanner.Choice choice = forms.choose(on);
        List<Expr> key = new ArrayList<>();
        List<Expr> condition = new ArrayList<>();
        for (Expr conjunct : on.both()) {
            if (!choice.ensured().contains(conjunct)) {
                (equalities.contains(conjunct) ? key : condition).add(conjunct);
            }
        }
        // A table keeps every row. If a version that fails the condition were left out, the one before it would match.
        if (isTable) {
            condition.addAll(on.right());
        }
        List<KeyPart> parts = (key.isEmpty() ? equalities : key)
                .stream()
                        .map(each -> requireNonNull(OnClause.equality(each, width)))
                        .toList();
        return new Join(
                0,
                step.type(),
                choice.form(),
                parts,
                Exprs.allOf(condition),
                new Join.Input(left, Exprs.allOf(on.left()), List.of()),
                new Join.Input(right, isTable ? null : Exprs.allOf(Exprs.shifted(on.right(), -width)), List.of()));
    }
}
