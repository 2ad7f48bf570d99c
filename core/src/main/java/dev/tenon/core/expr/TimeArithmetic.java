package dev.tenon.core.expr;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.CallBody.Binary;
import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** The operators on timestamps, dates and intervals. */
final class TimeArithmetic {
    private TimeArithmetic() {}

    static boolean applies(Expr left, Expr right) {
        return Interval.is(left) || Interval.is(right) || Coercion.isTime(left.type()) || Coercion.isTime(right.type());
    }

    static Expr plus(Expr left, Expr right) {
        if (Interval.is(left) && Interval.is(right)) {
            return combine(left, right, 1);
        }
        boolean timeFirst = Interval.is(right) || (!Interval.is(left) && Coercion.isTime(left.type()));
        return timeFirst ? shift(left, right, 1) : shift(right, left, 1);
    }

    static Expr minus(Expr left, Expr right) {
        if (Interval.is(left)) {
            return combine(left, right, -1);
        }
        if (!Coercion.isTime(right.type())) {
            return shift(left, right, -1);
        }
        // Text from which a date is subtracted is read as a date.
        Expr later = left.type() == Type.STRING ? Coercion.to(right.type(), left) : left;
        List<Expr> both = Coercion.allTo(Type.TIMESTAMP, List.of(later, right));
        CallBody body = CallBody.of(both.get(0), both.get(1), (a, b) -> Math.subtractExact((Long) a, (Long) b));
        Unit last = left.type() != Type.TIMESTAMP && right.type() == Type.DATE ? Unit.DAY : Unit.SECOND;
        return Call.interval(Op.MINUS, last, both, spelling(-1), body);
    }

    static Expr times(Expr interval, Expr factor) {
        if (interval instanceof Interval known
                && factor instanceof Constant c
                && c.value() instanceof Long n
                && c.type() == Type.LONG) {
            return exactly(() -> known.times(n));
        }
        return scale(interval, "*", factor, (micros, n) -> micros.multiply(n));
    }

    static Expr divide(Expr interval, Expr divisor) {
        if (!Interval.is(divisor)) {
            return scale(interval, "/", divisor, (micros, n) -> micros.divide(n, 0, RoundingMode.HALF_UP));
        }
        CallBody body = CallBody.of(interval, divisor, (a, b) -> Numbers.finite(((Long) a).doubleValue() / (Long) b));
        List<Expr> both = List.of(fixedLength(interval), fixedLength(divisor));
        return Call.of(Op.NULL_IF_ANY_IS, Type.DOUBLE, both, CallSyntax.infix(CallSyntax.PRODUCT, "/", 2), body);
    }

    static Expr negate(Expr interval) {
        if (interval instanceof Interval known) {
            return exactly(known::negate);
        }
        CallBody body = CallBody.of(interval, micros -> Math.negateExact((Long) micros));
        return Call.interval(
                Op.NEGATE,
                Interval.lastUnit(interval),
                List.of(interval),
                CallSyntax.operator(CallSyntax.SIGN, "-", ""),
                body);
    }

    /** Refuses all but an interval without months. */
    static Expr fixedLength(Expr expr) {
        if (!Interval.is(expr)) {
            throw notAnInterval(expr);
        }
        if (expr instanceof Interval known && known.months() != 0) {
            throw new ArgumentError(expr.sql() + " has no fixed length", "give it in days: INTERVAL '30' DAY");
        }
        return expr;
    }

    private static ArgumentError notAnInterval(Expr expr) {
        String count = expr instanceof Constant && expr.type() == Type.LONG ? expr.sql() : "30";
        return new ArgumentError(
                Coercion.describe(expr) + ", but an interval is needed here",
                "give it a unit: INTERVAL '" + count + "' SECOND");
    }

    private static Expr scale(Expr interval, String symbol, Expr by, BiFunction<BigDecimal, BigDecimal, BigDecimal> f) {
        Expr number = Coercion.to(Type.DECIMAL, Coercion.number(by));
        Binary scale = (micros, n) -> f.apply(BigDecimal.valueOf((Long) micros), Numbers.bounded((BigDecimal) n))
                .setScale(0, RoundingMode.HALF_UP)
                .longValueExact();
        return Call.interval(
                Op.NULL_IF_ANY_IS,
                Unit.SECOND,
                List.of(fixedLength(interval), number),
                CallSyntax.infix(CallSyntax.PRODUCT, symbol, 2),
                CallBody.of(interval, number, scale));
    }

    private static Expr combine(Expr left, Expr right, long sign) {
        if (left instanceof Interval first && right instanceof Interval second) {
            return exactly(() -> first.plus(sign > 0 ? second : second.negate()));
        }
        CallBody body = CallBody.of(left, right, (a, b) -> add(a, b, sign));
        List<Expr> both = List.of(fixedLength(left), fixedLength(right));
        return Call.interval(
                op(sign), Interval.lastUnit(left).finer(Interval.lastUnit(right)), both, spelling(sign), body);
    }

    private static Expr shift(Expr time, Expr by, long sign) {
        if (!Interval.is(by) && Constant.isNull(by)) {
            return new Constant(time.type(), null);
        }
        if (time.type() == Type.DATE && by.type() == Type.LONG && !Interval.is(by)) {
            CallBody body = CallBody.of(time, by, (day, days) -> CalendarTimes.checkedDay(add(day, days, sign)));
            return Call.of(Op.NULL_IF_ANY_IS, Type.DATE, List.of(time, by), spelling(sign), body);
        }
        if (!Interval.is(by)) {
            throw notAnInterval(by);
        }
        long months = by instanceof Interval known ? known.months() : 0;
        Binary move = months == 0
                ? (micros, length) -> CalendarTimes.checked(add(micros, length, sign))
                : (micros, length) -> CalendarTimes.checked(
                        add(CalendarTimes.plusMonths((Long) micros, months * sign), length, sign));
        if (time.type() == Type.DATE && Interval.lastUnit(by) == Unit.DAY) {
            long day = Unit.DAY.micros();
            CallBody body = CallBody.of(time, by, (date, length) -> {
                long moved = (Long) requireNonNull(move.apply(Math.multiplyExact((Long) date, day), length));
                return moved / day;
            });
            return Call.of(Op.NULL_IF_ANY_IS, Type.DATE, List.of(time, by), spelling(sign), body);
        }
        Expr timestamp = Coercion.to(Type.TIMESTAMP, time);
        return Call.of(
                op(sign), Type.TIMESTAMP, List.of(timestamp, by), spelling(sign), CallBody.of(timestamp, by, move));
    }

    private static long add(Object left, Object right, long sign) {
        return Math.addExact((Long) left, Math.multiplyExact((Long) right, sign));
    }

    private static Interval exactly(Supplier<Interval> interval) {
        try {
            return interval.get();
        } catch (ArithmeticException e) {
            throw new ArgumentError("this interval is too long", "use a shorter one");
        }
    }

    private static Op op(long sign) {
        return sign > 0 ? Op.PLUS : Op.MINUS;
    }

    private static CallSyntax spelling(long sign) {
        return CallSyntax.infix(CallSyntax.SUM, sign > 0 ? "+" : "-", 2);
    }
}
