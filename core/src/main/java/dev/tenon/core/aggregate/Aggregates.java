package dev.tenon.core.aggregate;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.ArgumentError;
import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Coercion;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.value.Type;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds aggregate functions by name, and checks their arguments. */
public final class Aggregates {
    private static final Map<String, AggregateFunction> OTHER_NAMES = Map.ofEntries(
            Map.entry("APPROX_COUNT_DISTINCT", AggregateFunction.COUNT),
            Map.entry("MEAN", AggregateFunction.AVG),
            Map.entry("ANY_VALUE", AggregateFunction.MIN),
            Map.entry("ARG_MIN", AggregateFunction.MIN_BY),
            Map.entry("ARG_MAX", AggregateFunction.MAX_BY),
            Map.entry("FIRST", AggregateFunction.FIRST_VALUE),
            Map.entry("LAST", AggregateFunction.LAST_VALUE),
            Map.entry("COLLECT_LIST", AggregateFunction.ARRAY_AGG),
            Map.entry("COLLECT_SET", AggregateFunction.ARRAY_AGG),
            Map.entry("STRING_AGG", AggregateFunction.LISTAGG),
            Map.entry("EVERY", AggregateFunction.BOOL_AND),
            Map.entry("STD", AggregateFunction.STDDEV_SAMP),
            Map.entry("STDDEV", AggregateFunction.STDDEV_SAMP),
            Map.entry("VARIANCE", AggregateFunction.VAR_SAMP));

    private Aggregates() {}

    /** Returns the function of a name in any case, or null if it is no aggregate. */
    public static @Nullable AggregateFunction named(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        for (AggregateFunction function : AggregateFunction.values()) {
            if (function.name().equals(upper)) {
                return function;
            }
        }
        return OTHER_NAMES.get(upper);
    }

    /**
     * Builds a call, or throws an {@link ArgumentError}.
     *
     * @param name one that {@link #named} knows
     * @param arguments empty for COUNT(*)
     * @param order the call's own ORDER BY. FIRST_VALUE and LAST_VALUE need one.
     * @param ignoresNulls whether IGNORE NULLS was written
     */
    public static AggregateCall call(
            String name,
            List<Expr> arguments,
            boolean distinct,
            @Nullable Expr filter,
            List<SortKey> order,
            boolean ignoresNulls) {
        String upper = name.toUpperCase(Locale.ROOT);
        AggregateFunction function = requireNonNull(named(upper));
        boolean isApproximate = upper.equals("APPROX_COUNT_DISTINCT");
        boolean isDistinct = (distinct || isApproximate || upper.equals("COLLECT_SET")) && !function.picksOne();
        List<Expr> values = arguments;
        String separator = "";
        boolean keepsNulls = function == AggregateFunction.MIN_BY || function == AggregateFunction.MAX_BY;
        if (function == AggregateFunction.LISTAGG) {
            // Flink's default; Spark's is no separator.
            separator = arguments.size() == 2 ? constant(upper, arguments.get(1), String.class, "', '") : ",";
        } else if (function.isPositional()) {
            keepsNulls = !ignoresNulls
                    && !(arguments.size() == 2 && constant(upper, arguments.get(1), Boolean.class, "TRUE"));
        }
        if (arguments.size() == 2
                && (function == AggregateFunction.LISTAGG || function.isPositional() || isApproximate)) {
            values = arguments.subList(0, 1);
        }
        checkCount(upper, function, values.size(), isDistinct);
        List<SortKey> kept = function.isList() || function.isPositional() ? order : List.of();
        checkOrder(upper, function, values.isEmpty() ? Constant.NULL : values.get(0), kept, isDistinct);
        return new AggregateCall(
                function,
                values.stream().map(value -> converted(function, value)).toList(),
                isDistinct,
                filter == null ? null : Coercion.condition(filter),
                kept.stream().map(key -> key.map(Coercion::value)).toList(),
                keepsNulls,
                separator);
    }

    private static Expr converted(AggregateFunction function, Expr argument) {
        return switch (function) {
            case SUM, AVG, STDDEV_SAMP, STDDEV_POP, VAR_SAMP, VAR_POP -> Coercion.number(argument);
            case COUNT_IF, BOOL_AND, BOOL_OR -> Coercion.condition(argument);
            case LISTAGG ->
                argument.type() == Type.STRING ? argument : Casts.cast(Coercion.value(argument), Type.STRING);
            case COUNT, MIN, MAX, MIN_BY, MAX_BY, FIRST_VALUE, LAST_VALUE, ARRAY_AGG -> Coercion.value(argument);
        };
    }

    private static void checkCount(String name, AggregateFunction function, int count, boolean distinct) {
        if (function == AggregateFunction.MIN_BY || function == AggregateFunction.MAX_BY) {
            if (count != 2) {
                throw new ArgumentError(
                        name + " takes 2 arguments, but has " + count, "write " + name + "(value, ordering)");
            }
        } else if (function == AggregateFunction.COUNT ? count == 0 && distinct : count != 1) {
            throw new ArgumentError(name + " takes 1 argument, but has " + count, "write " + name + "(value)");
        }
    }

    private static void checkOrder(
            String name, AggregateFunction function, Expr argument, List<SortKey> order, boolean distinct) {
        if (function.isPositional() && order.isEmpty()) {
            throw new ArgumentError(
                    name + " with no order would depend on the order in which rows arrive",
                    "write " + name + "(" + argument.sql() + " ORDER BY ts), or MIN_BY or MAX_BY");
        }
        for (SortKey key : order) {
            if (distinct && !key.expr().signature().equals(argument.signature())) {
                throw new ArgumentError(
                        "the distinct values of " + argument.sql() + " have no order by "
                                + key.expr().sql(),
                        "write ORDER BY " + argument.sql() + ", or leave DISTINCT out");
            }
        }
    }

    private static <T> T constant(String name, Expr argument, Class<T> kind, String example) {
        if (argument instanceof Constant constant && kind.isInstance(constant.value())) {
            return kind.cast(constant.value());
        }
        throw new ArgumentError(
                "the second argument of " + name + " must be a constant, but is " + argument.sql(),
                "write a value such as " + example);
    }
}
