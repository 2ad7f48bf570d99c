package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.DECIMAL;
import static dev.tenon.core.value.Type.DOUBLE;
import static dev.tenon.core.value.Type.LONG;

import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The functions on numbers. They use {@link StrictMath}, so that every replica gets the same digits. */
final class NumberFunctions {
    private NumberFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "ABS" -> abs(given);
            case "SIGN" -> Interval.is(given.get(0)) ? signOfInterval(given) : real(given, Math::signum);
            case "ROUND" -> round(given, RoundingMode.HALF_UP);
            case "BROUND" -> round(given, RoundingMode.HALF_EVEN);
            case "FLOOR" -> whole(given, RoundingMode.FLOOR, Math::floor);
            case "CEIL" ->
                given.count() == 2 && given.get(1).type() == Type.STRING && !Constant.isNull(given.get(1))
                        ? TimeFunctions.ceiling(given)
                        : whole(given, RoundingMode.CEILING, Math::ceil);
            case "MOD" -> Arithmetic.remainder(given.get(0), given.get(1));
            case "PMOD" -> positiveRemainder(given.get(0), given.get(1));
            case "POWER" -> reals(given, StrictMath::pow);
            case "SQRT" -> real(given, StrictMath::sqrt);
            case "EXP" -> real(given, StrictMath::exp);
            case "LN" -> real(given, StrictMath::log);
            case "LOG" ->
                given.count() == 1
                        ? real(given, StrictMath::log)
                        : reals(given, (base, x) -> base > 0 ? StrictMath.log(x) / StrictMath.log(base) : Double.NaN);
            case "LOG10" -> real(given, StrictMath::log10);
            case "LOG2" -> real(given, x -> StrictMath.log(x) / StrictMath.log(2));
            case "SIN" -> real(given, StrictMath::sin);
            case "COS" -> real(given, StrictMath::cos);
            case "TAN" -> real(given, StrictMath::tan);
            case "ASIN" -> real(given, StrictMath::asin);
            case "ACOS" -> real(given, StrictMath::acos);
            case "ATAN" -> real(given, StrictMath::atan);
            case "ATAN2" -> reals(given, StrictMath::atan2);
            case "RADIANS" -> real(given, StrictMath::toRadians);
            case "DEGREES" -> real(given, StrictMath::toDegrees);
            case "SINH" -> real(given, StrictMath::sinh);
            case "COSH" -> real(given, StrictMath::cosh);
            case "TANH" -> real(given, StrictMath::tanh);
            case "ASINH" -> real(given, x -> StrictMath.log(x + StrictMath.sqrt(x * x + 1)));
            case "ACOSH" -> real(given, x -> StrictMath.log(x + StrictMath.sqrt(x * x - 1)));
            case "ATANH" -> real(given, x -> (StrictMath.log1p(x) - StrictMath.log1p(-x)) / 2);
            case "COT" -> real(given, x -> 1 / StrictMath.tan(x));
            case "SEC" -> real(given, x -> 1 / StrictMath.cos(x));
            case "CSC" -> real(given, x -> 1 / StrictMath.sin(x));
            case "CBRT" -> real(given, StrictMath::cbrt);
            case "EXPM1" -> real(given, StrictMath::expm1);
            case "LOG1P" -> real(given, StrictMath::log1p);
            case "RINT" -> real(given, StrictMath::rint);
            case "HYPOT" -> reals(given, StrictMath::hypot);
            case "TRUNCATE" -> round(given, RoundingMode.DOWN);
            case "DIV" -> Arithmetic.integerDivide(given.get(0), given.get(1));
            case "POSITIVE" -> Arithmetic.positive(given.get(0));
            case "NEGATIVE" -> Arithmetic.negate(given.get(0));
            case "FACTORIAL" -> given.unary(LONG, LONG, n -> factorial((Long) n));
            case "WIDTH_BUCKET" ->
                given.variadic(
                        List.of(DOUBLE, DOUBLE, DOUBLE, LONG),
                        LONG,
                        v -> bucket((Double) v[0], (Double) v[1], (Double) v[2], (Long) v[3]));
            case "E" -> new Constant(DOUBLE, Math.E);
            case "PI" -> new Constant(DOUBLE, Math.PI);
            default -> null;
        };
    }

    private static Expr real(Arguments given, DoubleUnaryOperator function) {
        return given.unary(DOUBLE, DOUBLE, x -> Numbers.finite(function.applyAsDouble((Double) x)));
    }

    private static Expr reals(Arguments given, DoubleBinaryOperator function) {
        return given.binary(
                DOUBLE, DOUBLE, DOUBLE, (a, b) -> Numbers.finite(function.applyAsDouble((Double) a, (Double) b)));
    }

    private static Expr signOfInterval(Arguments given) {
        if (given.get(0) instanceof Interval known && known.micros() == 0) {
            return new Constant(DOUBLE, (double) Long.signum(known.months()));
        }
        Expr interval = TimeArithmetic.fixedLength(given.get(0));
        return given.strict(DOUBLE, given.all(), CallBody.of(interval, micros -> (double) Long.signum((Long) micros)));
    }

    /** As in Spark, it is NULL where a long cannot hold it. */
    private static @Nullable Long factorial(long n) {
        return n < 0 || n > 20 ? null : LongStream.rangeClosed(2, n).reduce(1, (a, b) -> a * b);
    }

    /** Buckets count from 1. What comes before the first is in bucket 0, and what comes after the last is in one more. */
    private static @Nullable Long bucket(double value, double start, double end, long buckets) {
        if (buckets <= 0 || buckets == Long.MAX_VALUE || start == end) {
            return null;
        }
        if (start < end ? value < start : value > start) {
            return 0L;
        }
        if (start < end ? value >= end : value <= end) {
            return buckets + 1;
        }
        return Math.addExact((long) Numbers.finite((double) buckets * (value - start) / (end - start)), 1);
    }

    private static Expr abs(Arguments given) {
        if (Interval.is(given.get(0))) {
            CallBody body =
                    CallBody.of(TimeArithmetic.fixedLength(given.get(0)), micros -> Math.absExact((Long) micros));
            return Call.interval(
                    Op.ABS, Interval.lastUnit(given.get(0)), given.all(), CallSyntax.function(given.name(), 1), body);
        }
        Type type = Coercion.number(given.get(0)).type();
        return given.unary(
                type,
                type,
                switch (type.kind()) {
                    case LONG -> value -> Math.absExact((Long) value);
                    case DOUBLE -> value -> Math.abs((Double) value);
                    default -> value -> ((BigDecimal) value).abs();
                });
    }

    private static Expr round(Arguments given, RoundingMode mode) {
        Type type = Coercion.number(given.get(0)).type();
        return given.withDefaults(2, Constant.of(0))
                .binary(
                        type,
                        LONG,
                        type,
                        switch (type.kind()) {
                            case LONG ->
                                (value, places) -> round(BigDecimal.valueOf((Long) value), places, mode)
                                        .longValueExact();
                            case DOUBLE ->
                                (value, places) ->
                                        Numbers.finite(round(BigDecimal.valueOf((Double) value), places, mode)
                                                .doubleValue());
                            default -> (value, places) -> round((BigDecimal) value, places, mode);
                        });
    }

    /** Rounds a decimal, and never adds digits to it. */
    private static BigDecimal round(BigDecimal value, Object places, RoundingMode mode) {
        long scale = Math.max((Long) places, -2L * Numbers.MAX_DIGITS);
        if (scale >= Numbers.bounded(value).scale()) {
            return value;
        }
        BigDecimal rounded = value.setScale((int) scale, mode);
        return scale < 0 ? rounded.setScale(0, RoundingMode.UNNECESSARY) : rounded;
    }

    private static Expr whole(Arguments given, RoundingMode mode, DoubleUnaryOperator function) {
        if (given.count() == 2) {
            return round(given, mode);
        }
        Expr number = Coercion.number(given.get(0));
        return switch (number.type().kind()) {
            case LONG -> number;
            case DOUBLE -> given.unary(DOUBLE, LONG, x -> Numbers.truncate(function.applyAsDouble((Double) x)));
            default ->
                given.unary(
                        DECIMAL, DECIMAL, x -> Numbers.bounded((BigDecimal) x).setScale(0, mode));
        };
    }

    private static Expr positiveRemainder(Expr dividend, Expr divisor) {
        List<Expr> both = Arithmetic.numbers(dividend, divisor);
        Type type = both.get(0).type();
        return new Arguments("PMOD", both)
                .binary(
                        type,
                        type,
                        type,
                        switch (type.kind()) {
                            case LONG ->
                                (a, b) -> {
                                    long rest = (Long) a % (Long) b;
                                    return rest < 0 ? Math.addExact(rest, (Long) b) % (Long) b : rest;
                                };
                            case DOUBLE ->
                                (a, b) -> {
                                    double rest = Numbers.finite((Double) a % (Double) b);
                                    return rest < 0 ? (rest + (Double) b) % (Double) b : rest;
                                };
                            default ->
                                (a, b) -> {
                                    BigDecimal by = Numbers.bounded((BigDecimal) b);
                                    BigDecimal rest =
                                            Numbers.bounded((BigDecimal) a).remainder(by);
                                    return rest.signum() < 0 ? rest.add(by).remainder(by) : rest;
                                };
                        });
    }
}
