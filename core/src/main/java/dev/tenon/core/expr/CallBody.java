package dev.tenon.core.expr;

import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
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

    /** Code that can be made again for other operands, which is how a call is {@link Expr#moved moved}. */
    record Movable(List<Expr> operands, Function<List<Expr>, CallBody> maker, CallBody code) implements CallBody {
        @Override
        public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
            return code.evaluate(row, failures);
        }
    }

    /** Makes code that reads a row only through the operands that {@code maker} is given. */
    static Movable over(List<Expr> operands, Function<List<Expr>, CallBody> maker) {
        return new Movable(operands, maker, maker.apply(operands));
    }

    /** Makes any other code movable, by copying the values that it reads to where it expects them. */
    static Movable readingSlots(CallBody code, List<Slot> slots) {
        int[] places = slots.stream().mapToInt(Slot::index).toArray();
        int width = Arrays.stream(places).max().orElse(-1) + 1;
        return over(List.<Expr>copyOf(slots), values -> (row, failures) -> {
            @Nullable Object[] expected = new Object[width];
            for (int i = 0; i < places.length; i++) {
                expected[places[i]] = values.get(i).evaluate(row, failures);
            }
            return code.evaluate(expected, failures);
        });
    }

    static CallBody of(Expr argument, Unary function) {
        return over(List.of(argument), all -> unary(all.get(0), function));
    }

    static CallBody of(Expr left, Expr right, Binary function) {
        return over(List.of(left, right), all -> binary(all.get(0), all.get(1), function));
    }

    static CallBody ofAll(List<Expr> arguments, Variadic function) {
        return over(arguments, all -> variadic(all, function));
    }

    private static CallBody unary(Expr argument, Unary function) {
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

    private static CallBody binary(Expr left, Expr right, Binary function) {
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

    private static CallBody variadic(List<Expr> arguments, Variadic function) {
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
