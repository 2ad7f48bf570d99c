package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;

/** The operators that compare values. */
public final class Comparisons {
    private Comparisons() {}

    /** {@code op} is one of the six comparisons among {@link Op}. */
    public static Expr compare(Op op, Expr left, Expr right) {
        Expr ofBounds = op == Op.EQUAL ? WindowStruct.equality(left, right) : null;
        if (ofBounds != null) {
            return ofBounds;
        }
        List<Expr> both = Coercion.comparable(List.of(left, right));
        return switch (op) {
            case EQUAL -> ordered(op, "=", both, order -> order == 0);
            case LESS -> ordered(op, "<", both, order -> order < 0);
            case AT_MOST -> ordered(op, "<=", both, order -> order <= 0);
            case GREATER -> ordered(op, ">", both, order -> order > 0);
            case AT_LEAST -> ordered(op, ">=", both, order -> order >= 0);
            case NULL_SAFE_EQUAL -> nullSafeEqual(both);
            default -> throw new IllegalArgumentException(op + " is not a comparison");
        };
    }

    public static Expr notEqual(Expr left, Expr right) {
        return ordered(Op.NULL_IF_ANY_IS, "<>", Coercion.comparable(List.of(left, right)), order -> order != 0);
    }

    public static Expr isNull(Expr operand) {
        return Call.of(
                Op.IS_NULL,
                Type.BOOLEAN,
                List.of(operand),
                CallSyntax.operator(CallSyntax.COMPARISON, "", " IS NULL"),
                CallBody.over(List.of(operand), all -> isNullBody(all.get(0))));
    }

    private static CallBody isNullBody(Expr operand) {
        return (row, failures) -> operand.evaluate(row, failures) == null;
    }

    /** Whether the first expression equals one of the rest. */
    public static Expr in(List<Expr> operands) {
        List<Expr> all = Coercion.comparable(operands);
        List<String> pieces = CallSyntax.around("", ", ", ")", all.size());
        pieces.set(1, " IN (");
        CallSyntax spelling = CallSyntax.operator(CallSyntax.COMPARISON, pieces);
        return Call.of(Op.NULL_IF_FIRST_IS, Type.BOOLEAN, all, spelling, CallBody.over(all, Comparisons::inBody));
    }

    private static CallBody inBody(List<Expr> all) {
        Expr sought = all.get(0);
        Comparator<Object> order = order(sought.type());
        Set<Object> constants = new TreeSet<>(order);
        List<Expr> others = new ArrayList<>();
        for (Expr candidate : all.subList(1, all.size())) {
            if (candidate instanceof Constant constant && constant.value() != null) {
                constants.add(constant.value());
            } else {
                others.add(candidate);
            }
        }
        return (row, failures) -> {
            Object value = sought.evaluate(row, failures);
            if (value == null) {
                return null;
            }
            if (constants.contains(value)) {
                return true;
            }
            boolean unknown = false;
            for (Expr other : others) {
                Object candidate = other.evaluate(row, failures);
                if (candidate == null) {
                    unknown = true;
                } else if (order.compare(value, candidate) == 0) {
                    return true;
                }
            }
            return unknown ? null : Boolean.FALSE;
        };
    }

    static Comparator<Object> order(Type type) {
        return switch (type.kind()) {
            case STRING, JSON -> (a, b) -> Values.compareText((String) a, (String) b);
            case LONG, TIMESTAMP, DATE -> (a, b) -> Long.compare((Long) a, (Long) b);
            // Adding zero makes -0.0 equal 0.0.
            case DOUBLE -> (a, b) -> Double.compare((Double) a + 0.0, (Double) b + 0.0);
            case DECIMAL -> (a, b) -> ((BigDecimal) a).compareTo((BigDecimal) b);
            case BOOLEAN -> (a, b) -> Boolean.compare((Boolean) a, (Boolean) b);
            case ARRAY, MAP, STRUCT -> Values::compare;
        };
    }

    private static Expr ordered(Op op, String symbol, List<Expr> both, IntPredicate accepts) {
        Comparator<Object> order = order(both.get(0).type());
        CallBody body = CallBody.of(both.get(0), both.get(1), (a, b) -> accepts.test(order.compare(a, b)));
        return Call.of(op, Type.BOOLEAN, both, CallSyntax.infix(CallSyntax.COMPARISON, symbol, 2), body);
    }

    private static Expr nullSafeEqual(List<Expr> both) {
        CallSyntax spelling = CallSyntax.infix(CallSyntax.COMPARISON, "<=>", 2);
        return Call.of(
                Op.NULL_SAFE_EQUAL, Type.BOOLEAN, both, spelling, CallBody.over(both, Comparisons::nullSafeBody));
    }

    private static CallBody nullSafeBody(List<Expr> both) {
        Expr left = both.get(0);
        Expr right = both.get(1);
        Comparator<Object> order = order(left.type());
        return (row, failures) -> {
            Object a = left.evaluate(row, failures);
            Object b = right.evaluate(row, failures);
            return (a == null || b == null) ? (a == null && b == null) : order.compare(a, b) == 0;
        };
    }
}
