package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Comparisons;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Logic;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Pruner;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Helpers with which the planner analyses expressions. */
final class Exprs {
    private Exprs() {}

    /** Returns text that two expressions over the same rows share only if they compute the same. */
    static String identity(Expr expr) {
        return expr.signature() + expr.slots().map(Slot::index).toList();
    }

    static List<Expr> conjuncts(Expr condition) {
        if (condition instanceof Constant constant && Objects.equals(constant.value(), true)) {
            return List.of();
        }
        return condition instanceof Call call && call.op() == Op.AND ? call.arguments() : List.of(condition);
    }

    static @Nullable Expr allOf(List<Expr> conjuncts) {
        return conjuncts.isEmpty() ? null : Logic.and(conjuncts);
    }

    /** The indexes of the columns that it reads. */
    static BitSet slots(Expr expr) {
        return slots(List.of(expr));
    }

    static BitSet slots(List<Expr> exprs) {
        return Pruner.read(new BitSet(), exprs);
    }

    /** Returns the expression for rows in which its columns lie some places further on. */
    static Expr shifted(Expr expr, int by) {
        return by == 0 ? expr : expr.moved(slot -> slot.at(slot.index() + by));
    }

    static List<Expr> shifted(List<Expr> exprs, int by) {
        return exprs.stream().map(expr -> shifted(expr, by)).toList();
    }

    static Expr isNotNull(Expr value) {
        return Logic.not(Comparisons.isNull(value));
    }

    /** Returns {@code CASE WHEN condition THEN value END}. */
    static Expr when(Expr condition, Expr value) {
        return Logic.choose(List.of(condition, value, new Constant(value.type(), null)));
    }

    /** Whether the condition cannot hold when the columns from {@code first} to before {@code end} are all NULL. */
    static boolean rejectsNulls(Expr condition, int first, int end) {
        if (condition instanceof Call call) {
            List<Expr> arguments = call.arguments();
            if (call.op() == Op.AND) {
                return arguments.stream().anyMatch(part -> rejectsNulls(part, first, end));
            }
            if (call.op() == Op.OR) {
                return arguments.stream().allMatch(part -> rejectsNulls(part, first, end));
            }
            if (call.op() == Op.NOT && arguments.get(0) instanceof Call test && test.op() == Op.IS_NULL) {
                return isNull(test.arguments().get(0), first, end);
            }
        }
        return isNull(condition, first, end);
    }

    /** Whether the value is certain to be NULL when the columns from {@code first} to before {@code end} all are. */
    static boolean isNull(Expr expr, int first, int end) {
        if (!(expr instanceof Call call)) {
            return expr instanceof Slot slot && slot.index() >= first && slot.index() < end;
        }
        int nulls = 0;
        for (Expr argument : call.op() == Op.NULL_IF_FIRST_IS ? call.arguments().subList(0, 1) : call.arguments()) {
            nulls += isNull(argument, first, end) ? 1 : 0;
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
                    WINDOW,
                    WIDEN,
                    NULL_IF_FIRST_IS,
                    NULL_IF_ANY_IS -> nulls > 0;
        };
    }
}
