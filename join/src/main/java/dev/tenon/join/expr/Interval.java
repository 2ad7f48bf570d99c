package dev.tenon.join.expr;

import dev.tenon.join.value.Type;
import org.jspecify.annotations.Nullable;

/**
 * A constant length of time. No column has this type: it stands only beside a time or another interval, where it is a
 * long of microseconds. Months have no fixed length, so they are held apart.
 */
public record Interval(long months, long micros) implements Expr {
    /** Whether this is a length of time, constant or not, rather than a plain long. */
    public static boolean is(Expr expr) {
        return expr instanceof Interval || (expr instanceof Call call && call.isInterval());
    }

    Interval times(long factor) {
        return new Interval(Math.multiplyExact(months, factor), Math.multiplyExact(micros, factor));
    }

    Interval plus(Interval other) {
        return new Interval(Math.addExact(months, other.months), Math.addExact(micros, other.micros));
    }

    @Override
    public Type type() {
        return Type.LONG;
    }

    @Override
    public Object evaluate(@Nullable Object[] row, Failures failures) {
        return micros;
    }

    @Override
    public String sql() {
        String monthsPart = months == 0 ? "" : " '" + months + "' MONTH";
        if (micros == 0) {
            return "INTERVAL" + (months == 0 ? " '0' SECOND" : monthsPart);
        }
        Unit unit = Unit.largestIn(micros);
        return "INTERVAL" + monthsPart + " '" + micros / unit.micros() + "' " + unit;
    }

    @Override
    public String signature() {
        return sql();
    }
}
