package dev.tenon.core.expr;

import java.time.DateTimeException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The code of a {@link Call}, chosen for its arguments' types when the query is planned. */
@FunctionalInterface
interface CallBody {
    @Nullable
    Object evaluate(@Nullable Object[] row, Failures failures);

    /** A function of one value that is not NULL. */
    interface Unary {
        @Nullable
        Object apply(Object value);
    }

    /** A function of two values that are not NULL. */
    interface Binary {
        @Nullable
        Object apply(Object left, Object right);
    }

    /** A function of any number of values, none of them NULL. */
    interface Variadic {
        @Nullable
        Object apply(Object[] values);
    }

    static CallBody of(Expr argument, Unary function) {
        return (row, failures) -> {
            Object value = argument.evaluate(row, failures);
            try {
                return value == null ? null : function.apply(value);
            } catch (EvaluationFailure | ArithmeticException | DateTimeException | IllegalArgumentException e) {
                failures.add();
                return null;
            }
        };
    }

    static CallBody of(Expr left, Expr right, Binary function) {
        return (row, failures) -> {
            Object first = left.evaluate(row, failures);
            Object second = first == null ? null : right.evaluate(row, failures);
            try {
                return first == null || second == null ? null : function.apply(first, second);
            } catch (EvaluationFailure | ArithmeticException | DateTimeException | IllegalArgumentException e) {
                failures.add();
                return null;
            }
        };
    }

    static CallBody ofAll(List<Expr> arguments, Variadic function) {
        Expr[] all = arguments.toArray(new Expr[0]);
        return (row, failures) -> {
            Object[] values = new Object[all.length];
            for (int i = 0; i < all.length; i++) {
                Object value = all[i].evaluate(row, failures);
                if (value == null) {
                    return null;
                }
                values[i] = value;
            }
            try {
                return function.apply(values);
            } catch (EvaluationFailure | ArithmeticException | DateTimeException | IllegalArgumentException e) {
                failures.add();
                return null;
            }
        };
    }
}
