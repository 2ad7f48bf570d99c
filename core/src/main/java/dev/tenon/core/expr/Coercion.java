package dev.tenon.core.expr;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The conversions that happen without a CAST. */
public final class Coercion {
    private Coercion() {}

    static boolean isNumber(Type type) {
        return type == Type.LONG || type == Type.DECIMAL || type == Type.DOUBLE;
    }

    static boolean isTime(Type type) {
        return type == Type.TIMESTAMP || type == Type.DATE;
    }

    /** An expression and its type, for a message. */
    static String describe(Expr expr) {
        return expr.sql() + " is "
                + (Interval.is(expr) ? "an interval" : expr.type().described());
    }

    /** Refuses an interval, which is not a value that can be stored or passed on. */
    public static Expr value(Expr expr) {
        if (Interval.is(expr)) {
            throw new ArgumentError(
                    describe(expr) + ", which can only be added to a time or compared with another interval",
                    "for a number, write TIMESTAMPDIFF(SECOND, earlier, later)");
        }
        if (Bytes.is(expr)) {
            throw new ArgumentError(
                    expr.sql() + " is bytes, which can only be compared, hashed or turned into text",
                    "write CAST(" + expr.sql() + " AS STRING), or put HEX or BASE64 around it");
        }
        return expr;
    }

    /** Refuses all but a boolean. */
    public static Expr condition(Expr expr) {
        if (expr.type() != Type.BOOLEAN && !Constant.isNull(expr)) {
            throw new ArgumentError(
                    describe(expr) + ", but a condition is needed here",
                    "compare it with something, or write " + expr.sql() + " IS NOT NULL");
        }
        return to(Type.BOOLEAN, expr);
    }

    /** A number of any kind; text is read as a double. */
    public static Expr number(Expr expr) {
        if (Constant.isNull(expr) && !isNumber(expr.type())) {
            return new Constant(Type.LONG, null);
        }
        return isNumber(value(expr).type()) ? expr : to(Type.DOUBLE, expr);
    }

    static Expr to(Type type, Expr expr) {
        Type from = value(expr).type();
        if (from == type) {
            return expr;
        }
        if (Constant.isNull(expr)) {
            return new Constant(type, null);
        }
        if (expr instanceof Constant constant && NestedCasts.isUntyped(expr) && from.kind() == type.kind()) {
            return new Constant(type, constant.value());
        }
        if (!NestedCasts.pairUp(from, type, Coercion::isImplicit)) {
            throw new ArgumentError(
                    describe(expr) + ", but " + type.described() + " is needed here",
                    Casts.exists(from, type)
                            ? "convert it: CAST(" + expr.sql() + " AS " + type + ")"
                            : "use " + type.described() + " in its place");
        }
        boolean widens = (from == Type.LONG && type == Type.DECIMAL) || (from == Type.DATE && type == Type.TIMESTAMP);
        Expr converted = Call.of(
                widens ? Op.WIDEN : Op.NULL_IF_ANY_IS,
                type,
                List.of(expr),
                CallSyntax.UNSEEN,
                CallBody.of(expr, Casts.conversion(from, type)));
        if (expr instanceof Constant && !(converted instanceof Constant)) {
            throw new ArgumentError(expr.sql() + " is not a " + type.label(), "write a value such as " + example(type));
        }
        return converted;
    }

    private static boolean isImplicit(Type from, Type to) {
        if (from.isNested() || to.isNested()) {
            return to == Type.JSON;
        }
        return from == to
                || to == Type.STRING
                || from == Type.STRING
                || (isNumber(from) && isNumber(to))
                || (isTime(from) && isTime(to));
    }

    /** The value of a literal such as {@code DATE '2024-03-01'}. */
    public static Expr literal(Type type, String text) {
        return to(type, Constant.of(text));
    }

    private static String example(Type type) {
        return switch (type.kind()) {
            case STRING -> "'text'";
            case LONG -> "42";
            case DOUBLE, DECIMAL -> "4.2";
            case BOOLEAN -> "TRUE";
            case TIMESTAMP -> "'2024-03-01T10:00:00Z'";
            case DATE -> "'2024-03-01'";
            case JSON -> "'{\"a\": 1}'";
            case ARRAY -> "ARRAY(" + example(type.element()) + ")";
            case MAP -> "MAP('key', " + example(type.element()) + ")";
            case STRUCT -> "NAMED_STRUCT('name', value)";
        };
    }

    /**
     * Converts expressions to one type for comparison. Text beside a long is read as a decimal, which loses nothing.
     */
    static List<Expr> comparable(List<Expr> exprs) {
        if (exprs.stream().anyMatch(Bytes::is)) {
            return Bytes.comparable(exprs);
        }
        if (exprs.stream().anyMatch(Interval::is)) {
            for (Expr expr : exprs) {
                if (!Constant.isNull(expr)) {
                    TimeArithmetic.fixedLength(expr);
                }
            }
            return exprs.stream()
                    .map(expr -> Constant.isNull(expr) ? new Constant(Type.LONG, null) : expr)
                    .toList();
        }
        Type type = common(exprs);
        boolean text = exprs.stream().anyMatch(expr -> expr.type() == Type.STRING && !Constant.isNull(expr));
        return allTo(type == Type.LONG && text ? Type.DECIMAL : type, exprs);
    }

    /** Converts expressions to one type, so that they can be alternatives for one value. */
    public static List<Expr> alike(List<Expr> exprs) {
        return allTo(common(exprs), exprs);
    }

    static List<Expr> allTo(Type type, List<Expr> exprs) {
        List<Expr> converted = new ArrayList<>();
        for (Expr expr : exprs) {
            converted.add(to(type, expr));
        }
        return converted;
    }

    private static Type common(List<Expr> exprs) {
        Expr widest = null;
        for (Expr expr : exprs) {
            if (!Constant.isNull(value(expr))) {
                widest = widest == null ? expr : wider(widest, expr);
            }
        }
        return (widest == null ? exprs.get(0) : widest).type();
    }

    /** Returns an expression of the type that both convert to. */
    private static Expr wider(Expr one, Expr other) {
        Type first = one.type();
        Type second = other.type();
        if (first.kind() == second.kind() && (NestedCasts.isUntyped(one) || NestedCasts.isUntyped(other))) {
            return NestedCasts.isUntyped(one) ? other : one;
        }
        if (!NestedCasts.pairUp(first, second, (a, b) -> widerScalar(a, b) != null)) {
            throw new ArgumentError(
                    describe(one) + " and " + describe(other) + ", but they need one type",
                    Casts.exists(second, first)
                            ? "convert one: CAST(" + other.sql() + " AS " + first + ")"
                            : "use " + first.described() + " in place of " + other.sql());
        }
        Type common = NestedCasts.common(first, second, (a, b) -> requireNonNull(widerScalar(a, b)));
        return common == first ? one : common == second ? other : to(common, one);
    }

    private static @Nullable Type widerScalar(Type first, Type second) {
        if (first.isNested() || second.isNested()) {
            return null;
        }
        if (first == second || second == Type.STRING) {
            return first == Type.JSON ? second : first;
        }
        if (first == Type.STRING) {
            return second == Type.JSON ? first : second;
        }
        if (isNumber(first) && isNumber(second)) {
            return first == Type.DOUBLE || second == Type.LONG ? first : second;
        }
        return isTime(first) && isTime(second) ? (first == Type.TIMESTAMP ? first : second) : null;
    }
}
