package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.STRING;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Applies the functions on text to {@link Bytes}, where they count bytes and not characters. */
final class ByteStrings {
    private ByteStrings() {}

    /** Given a call with bytes in it, returns null unless the function is one of those that Spark has for both. */
    static @Nullable Expr call(Arguments given) {

        return switch (given.name()) {
            case "LENGTH", "CONTAINS", "STARTSWITH", "ENDSWITH" -> apply(given, 0, 1);
            case "SUBSTRING", "LEFT" -> apply(given, 0);
            case "CONCAT" -> apply(given, IntStream.range(0, given.count()).toArray());
            case "OVERLAY" -> apply(given, 0, 1);
            case "LPAD", "RPAD" -> apply(given.count() == 2 ? given.withDefaults(3, Bytes.literal("00")) : given, 0, 2);
            case "TRIM" -> given.count() == 2 ? apply(given, 0, 1) : null;
            default -> null;
        };
    }

    private static Expr apply(Arguments given, int... positions) {
        int[] present =
                Arrays.stream(positions).filter(at -> at < given.count()).toArray();
        // As in Spark, bytes beside text are read as text.
        boolean allBytes =
                Arrays.stream(present).allMatch(at -> Bytes.is(given.get(at)) || Constant.isNull(given.get(at)));
        List<Expr> arguments = new ArrayList<>(given.all());
        for (int at : present) {
            if (Bytes.is(given.get(at))) {
                arguments.set(at, allBytes ? Bytes.unmarked(given.get(at)) : Bytes.toText(given.get(at)));
            }
        }
        // Bytes in any other position are refused here, and so cannot bring the call back to this class.
        arguments.forEach(Coercion::value);
        Expr call = FunctionRegistry.call(given.name(), arguments);
        return allBytes && call.type() == STRING ? Bytes.of(call) : call;
    }
}
