package dev.tenon.core.expr;

import static java.util.stream.Collectors.joining;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An argument such as {@code x -> x + 1}. Its body is bound only when the function that takes it knows the types of its
 * parameters, so it never stays in a plan.
 *
 * @param depth how many lambdas lie around it
 * @param binder binds the body, given an expression for each parameter
 */
public record Lambda(List<String> parameters, int depth, Function<List<Expr>, Expr> binder) implements Expr {
    /** The values of the parameters. It lies after the last slot of the row that a body is given. */
    private record Frame(
            int depth, @Nullable Object[] values, @Nullable Frame outer) {}

    private record Parameter(String sql, Type type, int depth, int position) implements Expr {
        @Override
        public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
            Frame frame = (Frame) row[row.length - 1];
            while (frame != null && frame.depth != depth) {
                frame = frame.outer;
            }
            return frame == null ? null : frame.values[position];
        }

        @Override
        public String signature() {
            return "#" + depth + "." + position;
        }
    }

    /** A body that is ready to be called on one row. */
    interface Body {
        @Nullable
        Object apply(@Nullable Object... arguments);
    }

    /** A lambda whose body has been bound. */
    record Bound(Expr body, List<Expr> parameters, int depth) {
        Bound as(Type type) {
            return new Bound(
                    type == Type.BOOLEAN ? Coercion.condition(body) : Coercion.to(type, body), parameters, depth);
        }

        /** Returns the argument that stands for it in a call, so that the slots which its body reads are known. */
        Expr argument() {
            List<String> pieces = CallSyntax.around(parameters.size() > 1 ? "(" : "", ", ", "", parameters.size() + 1);
            pieces.set(parameters.size(), parameters.size() > 1 ? ") -> " : " -> ");
            List<Expr> parts = new ArrayList<>(parameters);
            parts.add(body);
            return Call.of(Op.NULL_AWARE, body.type(), parts, CallSyntax.closed(pieces), (row, failures) -> null);
        }

        Body on(@Nullable Object[] row, Failures failures) {
            Frame outer = row.length > 0 && row[row.length - 1] instanceof Frame frame ? frame : null;
            @Nullable Object[] extended = Arrays.copyOf(row, row.length + 1);
            return arguments -> {
                extended[row.length] = new Frame(depth, arguments, outer);
                return body.evaluate(extended, failures);
            };
        }
    }

    /** Binds the body. It may leave out the parameters after the first {@code needed}. */
    Bound bind(String function, int needed, Type... types) {
        if (parameters.size() < needed || parameters.size() > types.length) {
            throw new ArgumentError(
                    "this lambda of " + function + " has the wrong number of parameters",
                    "write " + (needed == 1 ? "x -> ..." : needed == 2 ? "(x, y) -> ..." : "(key, x, y) -> ..."));
        }
        List<Expr> variables = new ArrayList<>();
        for (int i = 0; i < parameters.size(); i++) {
            variables.add(new Parameter(CallSyntax.name(parameters.get(i)), types[i], depth, i));
        }
        return new Bound(Coercion.value(binder.apply(variables)), variables, depth);
    }

    /** Returns what the body gives for this first argument, which as a NULL or an empty array takes any type. */
    Expr firstStep(Constant first, Type second) {
        return Coercion.value(binder.apply(List.of(first, new Parameter(parameters.get(1), second, depth, 1))));
    }

    @Override
    public Type type() {
        throw new ArgumentError(
                "the lambda " + sql() + " is not a value",
                "give it to a function such as TRANSFORM or FILTER; to read into JSON, write JSON_VALUE(column, '$.name')");
    }

    @Override
    public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
        throw new IllegalStateException("a lambda has no value");
    }

    @Override
    public String sql() {
        return parameters.stream().collect(joining(", ", "(", ") -> ..."));
    }

    @Override
    public String signature() {
        return sql();
    }
}
