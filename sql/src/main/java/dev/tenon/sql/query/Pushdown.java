package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Source;
import dev.tenon.sql.query.BoundQuery.Step;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rewrites a query so that it gives the same results and keeps fewer rows. */
final class Pushdown {
    private Pushdown() {}

    static BoundQuery apply(BoundQuery query) {
        List<Step> steps = narrowOuterJoins(query);
        int lastPadding = -1;
        for (int i = 0; i < steps.size(); i++) {
            lastPadding = steps.get(i).type().emitsUnmatched(Side.RIGHT) ? i : lastPadding;
        }
        Map<Integer, List<Expr>> filters = new HashMap<>();
        List<Expr> where = new ArrayList<>();
        for (Expr conjunct : query.where()) {
            BitSet read = Exprs.relations(conjunct);
            int last = read.length() - 1;
            boolean neverPadded = last > lastPadding
                    && (last == 0 || !steps.get(last - 1).type().emitsUnmatched(Side.LEFT));
            if (read.cardinality() == 1
                    && neverPadded
                    && query.relations().get(last).feed() instanceof Source) {
                filters.computeIfAbsent(last, unused -> new ArrayList<>()).add(query.overScan(conjunct));
                continue;
            }
            // In an inner join, ON and WHERE mean the same, unless a later join pads its rows with NULLs.
            int join = Math.max(last - 1, lastPadding + 1);
            while (join < steps.size() && steps.get(join).type() != JoinType.INNER) {
                join++;
            }
            (join < steps.size() ? steps.get(join).on() : where).add(conjunct);
        }
        List<Relation> relations = new ArrayList<>();
        for (Relation relation : query.relations()) {
            Expr filter = Exprs.allOf(filters.getOrDefault(relations.size(), List.of()));
            relations.add(
                    new Relation(relation.alias(), relation.feed(), relation.firstSlot(), relation.columns(), filter));
        }
        return new BoundQuery(List.copyOf(relations), steps, where, query.select(), query.overScans());
    }

    /** Stops a join from giving unmatched rows that the WHERE, or a later ON, would drop. */
    private static List<Step> narrowOuterJoins(BoundQuery query) {
        List<Step> steps = new ArrayList<>(query.steps());
        List<Expr> later = new ArrayList<>(query.where());
        for (int i = steps.size() - 1; i >= 0; i--) {
            Step step = steps.get(i);
            JoinType type = step.type();
            if (!type.endsAtFirstMatch(Side.LEFT)) {
                boolean left = type.emitsUnmatched(Side.LEFT) && !rejectsNulls(later, i + 1, i + 1);
                boolean right = type.emitsUnmatched(Side.RIGHT) && !rejectsNulls(later, 0, i);
                type = left ? (right ? JoinType.FULL : JoinType.LEFT) : (right ? JoinType.RIGHT : JoinType.INNER);
            }
            steps.set(i, step.with(type, new ArrayList<>(step.on())));
            if (!type.emitsUnmatched(Side.LEFT)) {
                later.addAll(step.on());
            }
        }
        return steps;
    }

    private static boolean rejectsNulls(List<Expr> conjuncts, int first, int last) {
        for (Expr conjunct : conjuncts) {
            if (Exprs.rejectsNulls(conjunct, first, last)) {
                return true;
            }
        }
        return false;
    }
}
