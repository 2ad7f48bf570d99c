package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A chain of joins and its WHERE, rewritten so that they give the same results and keep fewer rows.
 *
 * @param filters the conjuncts to apply to each input before it is joined, by its position. They read joined rows.
 * @param where the conjuncts that are left for the joined rows
 */
record Pushdown(List<JoinStep> steps, Map<Integer, List<Expr>> filters, List<Expr> where) {
    static Pushdown of(List<JoinStep> written, List<Expr> conjuncts) {
        Pushdown pushed = new Pushdown(narrowOuterJoins(written, conjuncts), new HashMap<>(), new ArrayList<>());
        int lastPadding = -1;
        for (int i = 0; i < written.size(); i++) {
            lastPadding = pushed.steps.get(i).type().emitsUnmatched(Side.RIGHT) ? i : lastPadding;
        }
        for (Expr conjunct : conjuncts) {
            pushed.place(conjunct, lastPadding);
        }
        return pushed;
    }

    List<Expr> filtersOf(int position) {
        return filters.getOrDefault(position, List.of());
    }

    private void place(Expr conjunct, int lastPadding) {
        BitSet read = new BitSet();
        conjunct.slots().forEach(slot -> read.set(positionOf(slot.index())));
        int last = read.length() - 1;
        if (read.cardinality() == 1 && last > lastPadding && (last == 0 || mayFilterRight(steps.get(last - 1)))) {
            filters.computeIfAbsent(last, unused -> new ArrayList<>()).add(conjunct);
            return;
        }
        // In an inner join, ON and WHERE mean the same, unless a later join pads its rows with NULLs.
        int join = Math.max(last - 1, lastPadding + 1);
        while (join < steps.size()
                && (steps.get(join).type() != JoinType.INNER
                        || steps.get(join).written().asOf())) {
            join++;
        }
        (join < steps.size() ? steps.get(join).on() : where).add(conjunct);
    }

    /** Without its latest row, a table or the right side of an as-of join would match by the row before. */
    private static boolean mayFilterRight(JoinStep step) {
        JoinInput right = step.right();
        return right != null
                && Relation.tableOf(right.node()) == null
                && !step.written().asOf()
                && !step.type().emitsUnmatched(Side.LEFT);
    }

    /** Returns the position of the input that has a column of the joined rows. */
    private int positionOf(int column) {
        int position = steps.size();
        while (position > 0
                && (steps.get(position - 1).first() > column
                        || !steps.get(position - 1).type().givesPairs())) {
            position--;
        }
        return position;
    }

    /** Stops a join from giving unmatched rows that the WHERE, or a later ON, would drop. */
    private static List<JoinStep> narrowOuterJoins(List<JoinStep> written, List<Expr> where) {
        List<JoinStep> steps = new ArrayList<>(written);
        List<Expr> later = new ArrayList<>(where);
        for (int i = steps.size() - 1; i >= 0; i--) {
            JoinStep step = steps.get(i);
            JoinType type = step.type();
            if (!type.endsAtFirstMatch(Side.LEFT)) {
                boolean left = type.emitsUnmatched(Side.LEFT) && !rejectsNulls(later, step.first(), step.end());
                boolean right = type.emitsUnmatched(Side.RIGHT) && !rejectsNulls(later, 0, step.first());
                type = left ? (right ? JoinType.FULL : JoinType.LEFT) : (right ? JoinType.RIGHT : JoinType.INNER);
            }
            steps.set(i, step.with(type, new ArrayList<>(step.on())));
            if (!type.emitsUnmatched(Side.LEFT)) {
                later.addAll(step.on());
            }
        }
        return steps;
    }

    private static boolean rejectsNulls(List<Expr> conjuncts, int first, int end) {
        return conjuncts.stream().anyMatch(conjunct -> Exprs.rejectsNulls(conjunct, first, end));
    }
}
