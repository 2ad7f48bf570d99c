package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Type.Kind;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of the functions on arrays and maps, and builds their calls. */
final class NestedArguments {
    private NestedArguments() {}

    /** Returns an argument that must be an array. */
    static Expr array(Arguments given, int index) {
        return of(Kind.ARRAY, given, index);
    }

    /** Returns an argument that must be a map. */
    static Expr map(Arguments given, int index) {
        return of(Kind.MAP, given, index);
    }

    private static Expr of(Kind kind, Arguments given, int index) {
        Expr argument = Coercion.value(given.get(index));
        Type example = kind == Kind.ARRAY ? Type.array(Type.STRING) : Type.map(Type.STRING);
        if (argument.type().kind() == kind) {
            return argument;
        } else if (Constant.isNull(argument)) {
            return new Constant(example, null);
        }
        throw new ArgumentError(
                Coercion.describe(argument) + ", but " + given.name() + " needs "
                        + (kind == Kind.ARRAY ? "an array" : "a map"),
                argument.type() == Type.JSON || argument.type() == Type.STRING
                        ? "if it holds JSON, write CAST(%s AS %s), or declare the column so"
                                .formatted(argument.sql(), example)
                        : "make one with " + kind + "(...)");
    }

    /** Converts all the arguments, which are arrays or maps, to one type. */
    static List<Expr> alike(Kind kind, Arguments given) {
        List<Expr> all = new ArrayList<>();
        for (int i = 0; i < given.count(); i++) {
            all.add(of(kind, given, i));
        }
        return Coercion.alike(all);
    }

    /** Converts an array and a value so that the value can be one of its elements. An array of text stays one. */
    static List<Expr> arrayAndElement(Arguments given, int valueIndex) {
        Expr array = array(given, 0);
        Expr value = Coercion.value(given.get(valueIndex));
        Type element = array.type().element();
        if (NestedCasts.isUntyped(array) || Constant.isNull(array)) {
            element = value.type();
        } else if (element != Type.STRING) {
            String name = "an element of " + array.sql();
            element = Coercion.alike(List.of(new Slot(0, element, -1, name, name), value))
                    .get(0)
                    .type();
        }
        return List.of(Coercion.to(Type.array(element), array), Coercion.to(element, value));
    }

    /** Builds a call that is NULL if any of its arguments is. */
    static Expr strict(Arguments given, Type result, List<Expr> arguments, CallBody.Variadic function) {
        return given.strict(result, arguments, CallBody.ofAll(arguments, function));
    }

    /** Builds a call whose function sees NULLs too. */
    static Expr nullAware(
            String name, Type result, List<Expr> arguments, Function<@Nullable Object[], @Nullable Object> function) {
        return nullAware(CallSyntax.function(name, arguments.size()), result, arguments, function);
    }

    static Expr nullAware(
            CallSyntax syntax,
            Type result,
            List<Expr> arguments,
            Function<@Nullable Object[], @Nullable Object> function) {
        CallBody body = CallBody.over(
                arguments,
                operands -> guarded((row, failures) -> {
                    @Nullable Object[] values = new Object[operands.size()];
                    for (int i = 0; i < values.length; i++) {
                        values[i] = operands.get(i).evaluate(row, failures);
                    }
                    return function.apply(values);
                }));
        return Call.of(Op.NULL_AWARE, result, arguments, syntax, body);
    }

    /** Builds a call that evaluates its own arguments, and whose failure is counted. */
    static Expr counting(String name, Type result, List<Expr> arguments, CallBody body) {
        return Call.of(Op.NULL_AWARE, result, arguments, CallSyntax.function(name, arguments.size()), guarded(body));
    }

    private static CallBody guarded(CallBody body) {
        return (row, failures) -> {
            try {
                return body.evaluate(row, failures);
            } catch (EvaluationFailure | ArithmeticException | DateTimeException | IllegalArgumentException e) {
                failures.add();
                return null;
            }
        };
    }
}
