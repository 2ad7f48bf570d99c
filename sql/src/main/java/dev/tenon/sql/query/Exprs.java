package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Logic;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Helpers with which the planner analyses expressions. */
final class Exprs {
    private Exprs() {}

    static List<Expr> conjuncts(Expr condition) {
        if (condition instanceof Constant constant && Objects.equals(constant.value(), true)) {
            return List.of();
        }
        return condition instanceof Call call && call.op() == Op.AND ? call.arguments() : List.of(condition);
    }

    static @Nullable Expr allOf(List<Expr> conjuncts) {
        return conjuncts.isEmpty() ? null : Logic.and(conjuncts);
    }

    static BitSet slots(List<Expr> exprs) {
        BitSet slots = new BitSet();
        for (Expr expr : exprs) {
            mark(expr, slots, false);
        }
        return slots;
    }

    /** The positions of the relations that it reads. */
    static BitSet relations(Expr expr) {
        BitSet relations = new BitSet();
        mark(expr, relations, true);
        return relations;
    }

    private static void mark(Expr expr, BitSet marks, boolean byRelation) {
        if (expr instanceof Slot slot) {
            marks.set(byRelation ? slot.relation() : slot.index());
        } else if (expr instanceof Call call) {
            for (Expr argument : call.arguments()) {
                mark(argument, marks, byRelation);
            }
        }
    }

    /** Whether the condition cannot hold when the relations {@code first} to {@code last} are all NULL. */
    static boolean rejectsNulls(Expr condition, int first, int last) {
        if (condition instanceof Call call) {
            List<Expr> arguments = call.arguments();
            if (call.op() == Op.AND) {
                return arguments.stream().anyMatch(part -> rejectsNulls(part, first, last));
            }
            if (call.op() == Op.OR) {
                return arguments.stream().allMatch(part -> rejectsNulls(part, first, last));
            }
            if (call.op() == Op.NOT && arguments.get(0) instanceof Call test && test.op() == Op.IS_NULL) {
                return isNull(test.arguments().get(0), first, last);
            }
        }
        return isNull(condition, first, last);
    }

    private static boolean isNull(Expr expr, int first, int last) {
        if (!(expr instanceof Call call)) {
            return expr instanceof Slot slot && slot.relation() >= first && slot.relation() <= last;
        }
        int nulls = 0;
        for (Expr argument : call.op() == Op.NULL_IF_FIRST_IS ? call.arguments().subList(0, 1) : call.arguments()) {
            nulls += isNull(argument, first, last) ? 1 : 0;
        }
        return switch (call.op()) {
            case NULL_AWARE, IS_NULL, NULL_SAFE_EQUAL -> false;
            case AND, OR -> nulls == call.arguments().size();
            case NOT,
                    EQUAL,
                    LESS,
                    AT_MOST,
                    GREATER,
                    AT_LEAST,
                    PLUS,
                    MINUS,
                    NEGATE,
                    ABS,
                    TUMBLE,
                    WIDEN,
                    NULL_IF_FIRST_IS,
                    NULL_IF_ANY_IS -> nulls > 0;
        };
    }
}
