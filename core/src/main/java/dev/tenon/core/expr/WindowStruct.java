package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Spark's {@code window} column, a struct of a start and an end. It stays an expression over the window's own columns
 * through subqueries, so that {@code window.end} is still an event time there.
 */
public final class WindowStruct {
    private static final Type TYPE =
            Type.struct(List.of(new Type.Field("start", Type.TIMESTAMP), new Type.Field("end", Type.TIMESTAMP)));

    private WindowStruct() {}

    /** Builds the struct from a window's start, end and time. */
    public static Expr of(List<Expr> bounds) {
        CallBody body = CallBody.ofAll(bounds, values -> List.of(values[0], values[1]));
        return Call.of(Op.WINDOW, TYPE, bounds, CallSyntax.function("WINDOW", bounds.size()), body);
    }

    /** Returns the start, end and time of such a struct, and nothing for any other expression. */
    public static List<Expr> boundsOf(Expr expr) {
        return expr instanceof Call call && call.op() == Op.WINDOW ? call.arguments() : List.of();
    }

    /** Returns the column that a field of such a struct is, or null if this is no such field. */
    public static @Nullable Expr field(Expr struct, String name) {
        int index = List.of("start", "end").indexOf(name.toLowerCase(Locale.ROOT));
        return index < 0 || startAndEnd(struct).isEmpty()
                ? null
                : startAndEnd(struct).get(index);
    }

    /** Apart from a GROUP BY, {@code window(ts, size)} is only its start, from which the end follows. */
    private static List<Expr> startAndEnd(Expr window) {
        return window instanceof Call start && start.op() == Op.TUMBLE
                ? List.of(start, Arithmetic.plus(start, start.arguments().get(1)))
                : boundsOf(window);
    }

    /** Returns the COALESCE of two values. That of two such structs is one too, so that its bounds stay event times. */
    public static Expr coalesce(Expr left, Expr right) {
        List<Expr> one = boundsOf(left);
        List<Expr> other = boundsOf(right);
        return one.isEmpty() || other.isEmpty()
                ? Logic.coalesce(List.of(left, right))
                : of(IntStream.range(0, one.size())
                        .mapToObj(i -> Logic.coalesce(List.of(one.get(i), other.get(i))))
                        .toList());
    }

    /** Spark's {@code window_time}. */
    static Expr time(Expr struct) {
        if (boundsOf(struct).isEmpty()) {
            throw new ArgumentError(
                    "WINDOW_TIME needs a window, but " + Coercion.describe(struct),
                    "write window_time(window), in or above a query with GROUP BY window(ts, '1 hour')");
        }
        return boundsOf(struct).get(2);
    }

    /** Returns the equalities of the bounds of two windows, or null unless both are one and either is such a struct. */
    static @Nullable Expr equality(Expr left, Expr right) {
        if (boundsOf(left).isEmpty() && boundsOf(right).isEmpty()) {
            return null;
        }
        List<Expr> one = startAndEnd(left);
        List<Expr> other = startAndEnd(right);
        return one.isEmpty() || other.isEmpty()
                ? null
                : Logic.and(List.of(
                        Comparisons.compare(Op.EQUAL, one.get(0), other.get(0)),
                        Comparisons.compare(Op.EQUAL, one.get(1), other.get(1))));
    }
}
