package dev.tenon.core.expr;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** A function's name and what it was given: checks them, and builds the call. */
record Arguments(String name, List<Expr> all) {
    int count() {
        return all.size();
    }

    Expr get(int index) {
        return all.get(index);
    }

    Expr as(int index, Type type) {
        return Coercion.to(type, get(index));
    }

    /** The same arguments, with the last ones that were left out filled in. */
    Arguments withDefaults(int count, Expr... last) {
        List<Expr> filled = new ArrayList<>(all);
        filled.addAll(List.of(last).subList(last.length - (count - count()), last.length));
        return new Arguments(name, filled);
    }

    /** The text of an argument that must be the same on every row. */
    String literal(int index, String example) {
        if (get(index) instanceof Constant constant && constant.value() instanceof String text) {
            return text;
        }
        throw new ArgumentError(
                name + " needs text in quotes in place of " + get(index).sql(), "for example " + example);
    }

    Expr unary(Type from, Type result, CallBody.Unary function) {
        Expr argument = as(0, from);
        return strict(result, List.of(argument), CallBody.of(argument, function));
    }

    Expr binary(Type first, Type second, Type result, CallBody.Binary function) {
        List<Expr> both = List.of(as(0, first), as(1, second));
        return strict(result, both, CallBody.of(both.get(0), both.get(1), function));
    }

    /** A call on the first argument's {@link Bytes}, or on its text in UTF-8. A second argument is text. */
    Expr ofBytes(Type result, Function<byte[], Object> function) {
        return ofBytes(Type.STRING, result, (bytes, unused) -> function.apply(bytes));
    }

    /** The same, for a function that is also given the last argument. */
    Expr ofBytes(Type second, Type result, BiFunction<byte[], Object, Object> function) {
        boolean held = Bytes.is(get(0));
        Expr first = held ? get(0) : as(0, Type.STRING);
        List<Expr> converted = count() == 1 ? List.of(first) : List.of(first, as(1, second));
        return strict(
                result,
                converted,
                CallBody.ofAll(
                        converted,
                        v -> function.apply(
                                held ? Bytes.array(v[0]) : ((String) v[0]).getBytes(UTF_8), v[v.length - 1])));
    }

    Expr variadic(List<Type> types, Type result, CallBody.Variadic function) {
        List<Expr> converted = new ArrayList<>();
        for (int i = 0; i < count(); i++) {
            converted.add(as(i, types.get(Math.min(i, types.size() - 1))));
        }
        return strict(result, converted, CallBody.ofAll(converted, function));
    }

    Expr strict(Type result, List<Expr> arguments, CallBody body) {
        return Call.of(Op.NULL_IF_ANY_IS, result, arguments, CallSyntax.function(name, arguments.size()), body);
    }
}
