package dev.tenon.core.expr;

import dev.tenon.core.expr.CallBody.Binary;
import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;

/** The operators on numbers. Those on times are passed on to {@link TimeArithmetic}. */
public final class Arithmetic {
    private static final MathContext QUOTIENT = new MathContext(38, RoundingMode.HALF_UP);

    private Arithmetic() {}

    public static Expr plus(Expr left, Expr right) {
        if (TimeArithmetic.applies(left, right)) {
            return TimeArithmetic.plus(left, right);
        }
        List<Expr> both = numbers(left, right);
        return infix(
                Op.PLUS,
                "+",
                both,
                switch (both.get(0).type().kind()) {
                    case LONG -> (a, b) -> Math.addExact((Long) a, (Long) b);
                    case DOUBLE -> (a, b) -> Numbers.finite((Double) a + (Double) b);
                    default -> (a, b) -> decimal(a).add(decimal(b));
                });
    }

    public static Expr minus(Expr left, Expr right) {
        if (TimeArithmetic.applies(left, right)) {
            return TimeArithmetic.minus(left, right);
        }
        List<Expr> both = numbers(left, right);
        return infix(
                Op.MINUS,
                "-",
                both,
                switch (both.get(0).type().kind()) {
                    case LONG -> (a, b) -> Math.subtractExact((Long) a, (Long) b);
                    case DOUBLE -> (a, b) -> Numbers.finite((Double) a - (Double) b);
                    default -> (a, b) -> decimal(a).subtract(decimal(b));
                });
    }

    public static Expr times(Expr left, Expr right) {
        if (Interval.is(left) || Interval.is(right)) {
            return Interval.is(left) ? TimeArithmetic.times(left, right) : TimeArithmetic.times(right, left);
        }
        List<Expr> both = numbers(left, right);
        return infix(
                Op.NULL_IF_ANY_IS,
                "*",
                both,
                switch (both.get(0).type().kind()) {
                    case LONG -> (a, b) -> Math.multiplyExact((Long) a, (Long) b);
                    case DOUBLE -> (a, b) -> Numbers.finite((Double) a * (Double) b);
                    default -> (a, b) -> Numbers.bounded(decimal(a).multiply(decimal(b)));
                });
    }

    /** Divides two values. The quotient of numbers is a double, unless the operands are decimals. */
    public static Expr divide(Expr left, Expr right) {
        if (Interval.is(left)) {
            return TimeArithmetic.divide(left, right);
        }
        List<Expr> both = numbers(left, right);
        if (both.get(0).type() == Type.DECIMAL) {
            return infix(Op.NULL_IF_ANY_IS, "/", both, (a, b) -> quotient(decimal(a), decimal(b)));
        }
        return infix(
                Op.NULL_IF_ANY_IS,
                "/",
                Coercion.allTo(Type.DOUBLE, both),
                (a, b) -> Numbers.finite((Double) a / (Double) b));
    }

    private static BigDecimal quotient(BigDecimal dividend, BigDecimal divisor) {
        BigDecimal quotient = dividend.divide(divisor, QUOTIENT);
        return quotient.scale() < 0 ? quotient.setScale(0, RoundingMode.UNNECESSARY) : quotient;
    }

    /** {@code DIV}: the quotient, truncated to a long. */
    public static Expr integerDivide(Expr left, Expr right) {
        List<Expr> both = Interval.is(left)
                ? List.of(TimeArithmetic.fixedLength(left), TimeArithmetic.fixedLength(right))
                : numbers(left, right);
        Binary divide = switch (both.get(0).type().kind()) {
            case LONG -> (a, b) -> (Long) b == -1 ? Math.negateExact((Long) a) : (Long) a / (Long) b;
            case DOUBLE -> (a, b) -> Numbers.truncate((Double) a / (Double) b);
            default -> (a, b) -> decimal(a).divideToIntegralValue(decimal(b)).longValueExact();
        };
        CallBody body = CallBody.of(both.get(0), both.get(1), divide);
        return Call.of(Op.NULL_IF_ANY_IS, Type.LONG, both, CallSyntax.infix(CallSyntax.PRODUCT, "DIV", 2), body);
    }

    /** Builds a remainder, which has the sign of the dividend. */
    public static Expr remainder(Expr left, Expr right) {
        List<Expr> both = numbers(left, right);
        return infix(
                Op.NULL_IF_ANY_IS,
                "%",
                both,
                switch (both.get(0).type().kind()) {
                    case LONG -> (a, b) -> (Long) a % (Long) b;
                    case DOUBLE -> (a, b) -> Numbers.finite((Double) a % (Double) b);
                    default -> (a, b) -> decimal(a).remainder(decimal(b));
                });
    }

    /** Builds a unary plus, which converts text to a number. */
    public static Expr positive(Expr operand) {
        return Interval.is(operand) ? operand : Coercion.number(operand);
    }

    public static Expr negate(Expr operand) {
        if (Interval.is(operand)) {
            return TimeArithmetic.negate(operand);
        }
        Expr number = Coercion.number(operand);
        CallBody.Unary negate = switch (number.type().kind()) {
            case LONG -> value -> Math.negateExact((Long) value);
            case DOUBLE -> value -> -(Double) value;
            default -> value -> ((BigDecimal) value).negate();
        };
        CallSyntax spelling = CallSyntax.operator(CallSyntax.SIGN, "-", "");
        return Call.of(Op.NEGATE, number.type(), List.of(number), spelling, CallBody.of(number, negate));
    }

    /** Both operands as numbers of one kind. */
    static List<Expr> numbers(Expr left, Expr right) {
        return Coercion.alike(List.of(Coercion.number(left), Coercion.number(right)));
    }

    private static BigDecimal decimal(Object value) {
        return Numbers.bounded((BigDecimal) value);
    }

    private static Expr infix(Op op, String symbol, List<Expr> both, Binary function) {
        int precedence = op == Op.PLUS || op == Op.MINUS ? CallSyntax.SUM : CallSyntax.PRODUCT;
        CallBody body = CallBody.of(both.get(0), both.get(1), function);
        return Call.of(op, both.get(0).type(), both, CallSyntax.infix(precedence, symbol, 2), body);
    }
}
