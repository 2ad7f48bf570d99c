package dev.tenon.core.expr;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.value.Type;
import org.jspecify.annotations.Nullable;

/**
 * A constant length of time. No column has this type: it stands only beside a time or another interval, where it is a
 * long of microseconds. Months have no fixed length, so they are held apart.
 *
 * @param last the smallest unit that it was written with, from DAY to SECOND. As in Spark, a cast to a number counts
 *     this unit, and a date stays a date only beside days.
 */
public record Interval(long months, long micros, Unit last) implements Expr {
    public Interval(long months, long micros) {
        this(months, micros, micros == 0 && months != 0 ? Unit.DAY : Unit.SECOND);
    }

    /** Returns the smallest unit of an expression for which {@link #is} is true. */
    static Unit lastUnit(Expr interval) {
        return interval instanceof Interval known ? known.last : requireNonNull(((Call) interval).lastUnit());
    }
    /** Whether this is a length of time, constant or not, rather than a plain long. */
    public static boolean is(Expr expr) {
        return expr instanceof Interval || (expr instanceof Call call && call.lastUnit() != null);
    }

    Interval times(long factor) {
        return new Interval(Math.multiplyExact(months, factor), Math.multiplyExact(micros, factor));
    }

    Interval negate() {
        return new Interval(Math.negateExact(months), Math.negateExact(micros), last);
    }

    Interval plus(Interval other) {
        return new Interval(
                Math.addExact(months, other.months), Math.addExact(micros, other.micros), last.finer(other.last));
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
