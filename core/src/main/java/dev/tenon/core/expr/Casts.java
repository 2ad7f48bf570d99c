package dev.tenon.core.expr;

import dev.tenon.core.expr.CallBody.Unary;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.WrittenType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** CAST, between any two types that have one. */
public final class Casts {
    private static final BigDecimal LONG_LIMIT = new BigDecimal("1e19");

    private Casts() {}

    /** A cast whose failure is counted; the expression itself where it has the type already. */
    public static Expr cast(Expr expr, Type type) {
        if (Interval.is(expr) && Coercion.isNumber(type)) {
            return countOf(Interval.lastUnit(expr), expr, type);
        }
        if (Bytes.is(expr) && type == Type.STRING) {
            return Bytes.toText(expr);
        }
        if (Constant.isNull(expr)) {
            return new Constant(type, null);
        }
        Type from = Coercion.value(expr).type();
        if (from == type) {
            return expr;
        }
        if (NestedCasts.isUntyped(expr) && from.kind() == type.kind()) {
            return Coercion.to(type, expr);
        }
        if (!exists(from, type)) {
            throw new ArgumentError(
                    Coercion.describe(expr) + ", which cannot be cast to " + type.described(),
                    from.isNested() || type.isNested()
                            ? "build the value with ARRAY, MAP, NAMED_STRUCT or TRANSFORM, or read a part of it"
                            : from == Type.DATE
                                    ? "cast it to a TIMESTAMP first"
                                    : "use CASE to say what each value becomes");
        }
        return spelt(expr, type, type.name(), conversion(from, type));
    }

    /** A cast to a nested type, which rounds each decimal in it that names its digits. */
    public static Expr cast(Expr expr, WrittenType written) {
        Type type = written.type();
        Expr cast = cast(expr, type);
        if (written.scalars().stream()
                .anyMatch(scalar ->
                        scalar.type() == Type.TIMESTAMP && scalar.argument().matches("[a-z]+"))) {
            throw new ArgumentError(
                    "only a column's timestamp has a unit", "write BIGINT, and convert it with TIMESTAMP_SECONDS");
        }
        List<String> digits = written.scalars().stream()
                .filter(scalar -> scalar.type() == Type.DECIMAL)
                .map(WrittenType.Scalar::argument)
                .toList();
        if (digits.stream().noneMatch(each -> each.matches("\\d.*"))) {
            return cast;
        }
        Iterator<String> next = digits.iterator();
        Unary rounding = NestedCasts.conversion(type, type, (scalar, same) -> {
            String[] sizes = (scalar == Type.DECIMAL ? next.next() + ",0" : "").split(",", -1);
            return sizes[0].matches("\\d+")
                    ? rounding(Integer.parseInt(sizes[0]), Integer.parseInt(sizes[1]))
                    : value -> value;
        });
        return spelt(cast, type, written.name(), rounding);
    }

    /** How many of a unit an interval has. Only seconds have a fraction, which a long drops. */
    static Expr countOf(Unit unit, Expr interval, Type type) {
        Unary count = unit == Unit.SECOND && type != Type.LONG
                ? conversion(Type.TIMESTAMP, type)
                : micros -> {
                    long whole = (Long) micros / unit.micros();
                    return type == Type.LONG
                            ? whole
                            : conversion(Type.LONG, type).apply(whole);
                };
        return spelt(TimeArithmetic.fixedLength(interval), type, type.name(), count);
    }

    /** A cast to {@code DECIMAL(precision, scale)}: it rounds to the scale, and fails on too many digits. */
    public static Expr decimal(Expr expr, int precision, int scale) {
        Unary rounding = rounding(precision, scale);
        return spelt(cast(expr, Type.DECIMAL), Type.DECIMAL, "DECIMAL(" + precision + ", " + scale + ")", rounding);
    }

    private static Unary rounding(int precision, int scale) {
        if (precision < 1 || precision > Numbers.MAX_DIGITS || scale < 0 || scale > precision) {
            throw new ArgumentError(
                    "DECIMAL(" + precision + ", " + scale + ") is not a type",
                    "give the number of digits, then how many are after the point: DECIMAL(10, 2)");
        }
        return value -> {
            BigDecimal rounded = Numbers.bounded((BigDecimal) value).setScale(scale, RoundingMode.HALF_UP);
            if (rounded.signum() != 0 && rounded.precision() > precision) {
                throw new EvaluationFailure();
            }
            return rounded;
        };
    }

    /** Builds a TRY_CAST: the given cast, except that its own failure is not counted. */
    public static Expr attempt(Expr argument, UnaryOperator<Expr> cast) {
        if (Interval.is(argument) || Bytes.is(argument)) {
            return cast.apply(argument);
        }
        Expr inner = cast.apply(new Slot(0, argument.type(), 0, "value", "value"));
        if (inner instanceof Slot || Constant.isNull(argument)) {
            return cast.apply(argument);
        }
        String sql = inner.sql();
        return Call.of(
                Op.NULL_IF_ANY_IS,
                inner.type(),
                List.of(argument),
                CallSyntax.closed(List.of("TRY_CAST(", sql.substring(sql.lastIndexOf(" AS ")))),
                CallBody.of(argument, value -> inner.evaluate(new Object[] {value}, new Failures())));
    }

    private static Expr spelt(Expr expr, Type type, String typeName, Unary conversion) {
        CallSyntax spelling = CallSyntax.closed(List.of("CAST(", " AS " + typeName + ")"));
        return Call.of(Op.NULL_IF_ANY_IS, type, List.of(expr), spelling, CallBody.of(expr, conversion));
    }

    static boolean exists(Type from, Type to) {
        if (from.isNested() && to.isNested()) {
            return NestedCasts.pairUp(from, to, Casts::exists);
        } else if (from.isNested() || to.isNested()) {
            Type scalar = from.isNested() ? to : from;
            return scalar == Type.STRING || scalar == Type.JSON;
        }
        return (from != Type.DATE || !(Coercion.isNumber(to) || to == Type.BOOLEAN))
                && (to != Type.DATE || !(Coercion.isNumber(from) || from == Type.BOOLEAN))
                && !(from == Type.TIMESTAMP && to == Type.BOOLEAN)
                && !(from == Type.BOOLEAN && to == Type.TIMESTAMP);
    }

    /** Returns the conversion between two different types that {@link #exists} accepts. */
    static Unary conversion(Type from, Type to) {
        if (from.isNested() && to.isNested()) {
            return NestedCasts.conversion(from, to, (one, other) -> one == other ? v -> v : conversion(one, other));
        } else if (from == Type.JSON && to.isNested()) {
            // A JSON string may hold the JSON of the value, as it may for a column.
            return value -> {
                String text = JsonText.unwrap((String) value);
                return text == null ? null : JsonReading.cast(to, JsonText.compact(text));
            };
        }
        if (from == Type.JSON && to != Type.STRING) {
            Unary fromText = conversion(Type.STRING, to);
            return value -> {
                String text = JsonText.unwrap((String) value);
                return text == null ? null : fromText.apply(text);
            };
        }
        return switch (to.kind()) {
            case STRING -> toText(from)::apply;
            case LONG -> toLong(from);
            case DOUBLE -> toDouble(from);
            case DECIMAL -> toDecimal(from)::apply;
            case BOOLEAN -> toBoolean(from);
            case TIMESTAMP -> toTimestamp(from);
            case DATE -> toDate(from);
            case JSON -> toJson(from);
            case ARRAY, MAP, STRUCT -> value -> JsonReading.cast(to, JsonText.compact((String) value));
        };
    }

    static UnaryOperator<Object> toText(Type from) {
        return switch (from.kind()) {
            case STRING, JSON, LONG, DOUBLE, BOOLEAN -> Object::toString;
            case DECIMAL -> value -> Numbers.bounded((BigDecimal) value).toPlainString();
            case TIMESTAMP -> value -> CalendarTimes.text((Long) value);
            case DATE -> value -> LocalDate.ofEpochDay((Long) value).toString();
            case ARRAY, MAP, STRUCT -> value -> NestedCasts.text(from, value);
        };
    }

    private static Function<Object, BigDecimal> toDecimal(Type from) {
        return switch (from.kind()) {
            case STRING -> value -> Numbers.parse((String) value);
            case LONG -> value -> BigDecimal.valueOf((Long) value);
            case DOUBLE -> value -> BigDecimal.valueOf((Double) value);
            case DECIMAL -> value -> Numbers.bounded((BigDecimal) value);
            case BOOLEAN -> value -> (Boolean) value ? BigDecimal.ONE : BigDecimal.ZERO;
            case TIMESTAMP -> value -> BigDecimal.valueOf((Long) value, 6);
            case DATE, JSON, ARRAY, MAP, STRUCT -> throw new IllegalStateException("no cast from " + from);
        };
    }

    private static Unary toLong(Type from) {
        if (from == Type.TIMESTAMP) {
            return value -> Math.floorDiv((Long) value, Unit.SECOND.micros());
        }
        if (from == Type.DOUBLE) {
            return value -> Numbers.truncate((Double) value);
        }
        Function<Object, BigDecimal> decimal = toDecimal(from);
        return value -> truncate(decimal.apply(value));
    }

    private static long truncate(BigDecimal value) {
        if (value.abs().compareTo(LONG_LIMIT) > 0) {
            throw new EvaluationFailure();
        }
        return value.setScale(0, RoundingMode.DOWN).longValueExact();
    }

    private static Unary toDouble(Type from) {
        if (Coercion.isNumber(from)) {
            return value -> Numbers.finite(((Number) value).doubleValue());
        }
        Function<Object, BigDecimal> decimal = toDecimal(from);
        return value -> Numbers.finite(decimal.apply(value).doubleValue());
    }

    private static Unary toBoolean(Type from) {
        if (from == Type.STRING) {
            return value -> switch (((String) value).strip().toLowerCase(Locale.ROOT)) {
                case "true", "t", "yes", "y", "1" -> true;
                case "false", "f", "no", "n", "0" -> false;
                default -> throw new EvaluationFailure();
            };
        }
        Function<Object, BigDecimal> decimal = toDecimal(from);
        return value -> decimal.apply(value).signum() != 0;
    }

    private static Unary toTimestamp(Type from) {
        if (from == Type.STRING) {
            return value -> TimeText.timestamp((String) value);
        }
        if (from == Type.DATE) {
            return value -> Math.multiplyExact((Long) value, Unit.DAY.micros());
        }
        Function<Object, BigDecimal> seconds = toDecimal(from);
        return value -> CalendarTimes.checked(truncate(seconds.apply(value).movePointRight(6)));
    }

    private static Unary toDate(Type from) {
        if (from == Type.STRING) {
            return value -> TimeText.date((String) value);
        }
        return value -> Math.floorDiv((Long) value, Unit.DAY.micros());
    }

    private static Unary toJson(Type from) {
        if (from.isNested()) {
            return value -> JsonWriting.AS_RESULTS.write(from, value);
        }
        if (from == Type.STRING) {
            return value -> JsonText.compact((String) value);
        }
        UnaryOperator<Object> text = toText(from);
        return Coercion.isTime(from) ? value -> "\"" + text.apply(value) + "\"" : text::apply;
    }
}
