package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.List;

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
