package dev.tenon.sql.query;

import dev.tenon.join.expr.Expr;
import dev.tenon.join.plan.Form;
import dev.tenon.join.plan.Join;
import dev.tenon.join.plan.JoinType;
import dev.tenon.join.plan.KeyPart;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Relation;
import dev.tenon.join.spec.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the plan of a bound query: each join's key and conditions, then the slots that its kept rows need. */
final class ChainPlanner {
    private record Draft(
            JoinType type, Form form, List<KeyPart> key, List<Expr> condition, List<Expr> left, List<Expr> right) {}

    private ChainPlanner() {}

    static Plan plan(BoundQuery query, @Nullable Duration retention) {
        FormPlanner forms = new FormPlanner(query, retention);
        List<Draft> drafts = new ArrayList<>();
        for (int right = 1; right < query.relations().size(); right++) {
            drafts.add(draft(query, right, forms));
        }
        BitSet needed = Exprs.slots(query.where());
        needed.or(Exprs.slots(query.select().stream().map(Plan.Selected::expr).toList()));
        for (Relation relation : query.relations()) {
            relation.timeSlot().ifPresent(needed::set);
        }
        Join[] joins = new Join[drafts.size()];
        for (int i = joins.length - 1; i >= 0; i--) {
            joins[i] = finish(drafts.get(i), query.relations().get(i + 1), needed);
        }
        Relation last = query.relations().get(joins.length);
        return new Plan(
                query.relations(),
                List.of(joins),
                Exprs.allOf(query.where()),
                query.select(),
                last.firstSlot() + last.columns().size());
    }

    private static Draft draft(BoundQuery query, int right, FormPlanner forms) {
        BoundQuery.Step step = query.steps().get(right - 1);
        OnClause on = OnClause.of(step.on(), right);
        List<KeyPart> equalities = new ArrayList<>();
        for (Expr conjunct : on.both()) {
            KeyPart equality = OnClause.equality(conjunct, right);
            if (equality != null) {
                equalities.add(equality);
            }
        }
        if (equalities.isEmpty()) {
            throw new StateErrors(query, right).noKey();
        }
        FormPlanner.Choice choice = forms.next(right, on);
        List<KeyPart> key = new ArrayList<>();
        List<Expr> condition = new ArrayList<>();
        for (Expr conjunct : on.both()) {
            if (!choice.ensured().contains(conjunct)) {
                KeyPart equality = OnClause.equality(conjunct, right);
                if (equality != null) {
                    key.add(equality);
                } else {
                    condition.add(conjunct);
                }
            }
        }
        // A table keeps every row: were a version that fails a test left out, the one before it would match.
        boolean table = query.relations().get(right).feed() instanceof Table;
        if (table) {
            condition.addAll(on.right());
        }
        return new Draft(
                step.type(),
                choice.form(),
                List.copyOf(key.isEmpty() ? equalities : key),
                condition,
                on.left(),
                table ? List.of() : on.right());
    }

    /** {@code needed} holds what comes after this join reads, and gains what this join reads. */
    private static Join finish(Draft draft, Relation right, BitSet needed) {
        needed.or(Exprs.slots(draft.condition()));
        for (KeyPart part : draft.key()) {
            needed.or(Exprs.slots(List.of(part.left(), part.right())));
        }
        if (right.feed() instanceof Table) {
            // A row that waits for its table may not have been tested yet.
            needed.or(Exprs.slots(draft.left()));
        }
        int end = right.firstSlot() + right.columns().size();
        Join join = new Join(
                draft.type(),
                draft.form(),
                draft.key(),
                Exprs.allOf(draft.condition()),
                new Join.Input(Exprs.allOf(draft.left()), between(needed, 0, right.firstSlot())),
                new Join.Input(Exprs.allOf(draft.right()), between(needed, right.firstSlot(), end)));
        needed.or(Exprs.slots(draft.left()));
        return join;
    }

    private static List<Integer> between(BitSet slots, int from, int to) {
        List<Integer> between = new ArrayList<>();
        for (int slot = slots.nextSetBit(from); slot >= 0 && slot < to; slot = slots.nextSetBit(slot + 1)) {
            between.add(slot);
        }
        return List.copyOf(between);
    }
}
