package dev.tenon.core.expr;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The functions that a query can call by name. */
public final class FunctionRegistry {
    private FunctionRegistry() {}

    /** Returns the names of all functions, in upper case. */
    public static Set<String> names() {
        return Catalogue.names();
    }

    /** Whether this is one of {@link #names}, which costs less than to list them. */
    public static boolean has(String name) {
        return Catalogue.find(name) != null;
    }

    /** Calls one of {@link #names}. */
    public static Expr call(String name, List<Expr> arguments) {
        Catalogue.Signature signature = requireNonNull(Catalogue.find(name), name);
        if (!signature.takes(arguments.size())) {
            throw new ArgumentError(
                    name + " does not take " + arguments.size() + (arguments.size() == 1 ? " argument" : " arguments"),
                    "write " + name + "(" + signature.parameters() + ")");
        }
        Arguments given = new Arguments(signature.name(), arguments);
        // A class is loaded only when it is asked, so the commonest functions come first.
        boolean nested = signature.isNested();
        boolean bytes = false;
        for (Expr argument : arguments) {
            nested = nested || argument.type().isNested();
            bytes |= Bytes.is(argument);
        }
        Expr call = nested ? NestedFunctions.call(given) : null;
        call = call != null ? call : conditional(given);
        call = call != null || !bytes ? call : ByteStrings.call(given);
        call = call != null ? call : TextFunctions.call(given);
        call = call != null ? call : NumberFunctions.call(given);
        call = call != null ? call : TimeFunctions.call(given);
        call = call != null ? call : RegexFunctions.call(given);
        call = call != null ? call : JsonFunctions.call(given);
        call = call != null ? call : HashFunctions.call(given);
        call = call != null ? call : CalendarFunctions.call(given);
        call = call != null ? call : Conversions.call(given);
        call = call != null ? call : EncodingFunctions.call(given);
        call = call != null ? call : BitFunctions.call(given);
        call = call != null ? call : CharacterFunctions.call(given);
        call = call != null ? call : FormatFunctions.call(given);
        call = call != null ? call : UrlFunctions.call(given);
        return requireNonNull(call != null ? call : Attempts.call(given), name);
    }

    /** {@code TRIM(LEADING characters FROM text)}, or with {@code TRAILING}. */
    public static Expr trimOneEnd(Expr text, Expr characters, boolean leading) {
        return TextFunctions.trimTextFirst(
                new Arguments(leading ? "LTRIM" : "RTRIM", List.of(text, characters)), leading, !leading);
    }

    private static @Nullable Expr conditional(Arguments given) {
        return switch (given.name()) {
            case "COALESCE" -> Logic.coalesce(given.all());
            case "NULLIF" ->
                Logic.choose(List.of(
                        Comparisons.compare(Op.EQUAL, given.get(0), given.get(1)), Constant.NULL, given.get(0)));
            case "NVL2" -> Logic.choose(List.of(Comparisons.isNull(given.get(0)), given.get(2), given.get(1)));
            case "NULLIFZERO" -> call("NULLIF", List.of(given.get(0), Constant.of(0)));
            case "ZEROIFNULL" -> Logic.coalesce(List.of(given.get(0), Constant.of(0)));
            case "EQUAL_NULL" -> Comparisons.compare(Op.NULL_SAFE_EQUAL, given.get(0), given.get(1));
            // With two arguments, DECODE turns bytes into text.
            case "DECODE" -> given.count() == 2 ? null : Logic.decode(given.all());
            case "IF" -> Logic.choose(given.all());
            case "GREATEST" -> Logic.extreme(given.name(), given.all(), 1);
            case "LEAST" -> Logic.extreme(given.name(), given.all(), -1);
            case "ISNULL" -> Comparisons.isNull(given.get(0));
            case "ISNOTNULL" -> Logic.not(Comparisons.isNull(given.get(0)));
            default -> null;
        };
    }
}
