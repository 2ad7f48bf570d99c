package dev.tenon.core.expr;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The TRY_ functions. Each is another function whose own failure is not counted, though its arguments' are. */
final class Attempts {
    private static final String PREFIX = "TRY_";

    private Attempts() {}

    static @Nullable Expr call(Arguments given) {
        if (!given.name().startsWith(PREFIX)) {
            return null;
        }
        List<Expr> all = given.all();
        Expr inner = plain(
                given.name().substring(PREFIX.length()),
                IntStream.range(0, all.size())
                        .mapToObj(i -> placeholder(all.get(i), i))
                        .toList());
        if (inner instanceof Interval) {
            return inner;
        }
        CallBody body = CallBody.over(all, operands -> (row, failures) -> {
            @Nullable Object[] values = new Object[operands.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = operands.get(i).evaluate(row, failures);
            }
            return inner.evaluate(values, new Failures());
        });
        CallSyntax spelling = CallSyntax.function(given.name(), all.size());
        if (Interval.is(inner)) {
            return Call.interval(Op.NULL_IF_FIRST_IS, Interval.lastUnit(inner), all, spelling, body);
        }
        Expr attempt = Call.of(Op.NULL_IF_FIRST_IS, inner.type(), all, spelling, body);
        return Bytes.is(inner) ? Bytes.of(attempt) : attempt;
    }

    private static Expr plain(String name, List<Expr> arguments) {
        return switch (name) {
            case "ADD" -> Arithmetic.plus(arguments.get(0), arguments.get(1));
            case "SUBTRACT" -> Arithmetic.minus(arguments.get(0), arguments.get(1));
            case "MULTIPLY" -> Arithmetic.times(arguments.get(0), arguments.get(1));
            case "DIVIDE" -> Arithmetic.divide(arguments.get(0), arguments.get(1));
            default -> FunctionRegistry.call(name, arguments);
        };
    }

    /** Stands for an argument that has been worked out already. A constant stays, since a pattern has to be one. */
    private static Expr placeholder(Expr argument, int index) {
        if (argument instanceof Constant || argument instanceof Interval) {
            return argument;
        }
        Slot slot = new Slot(index, argument.type(), 0, "value", argument.sql());
        if (Interval.is(argument)) {
            return Call.interval(
                    Op.NULL_IF_ANY_IS, Interval.lastUnit(argument), List.of(slot), CallSyntax.UNSEEN, slot::evaluate);
        }
        return Bytes.is(argument) ? Bytes.of(slot) : slot;
    }
}
