package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.BOOLEAN;
import static dev.tenon.core.value.Type.DATE;
import static dev.tenon.core.value.Type.DECIMAL;
import static dev.tenon.core.value.Type.DOUBLE;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;
import static dev.tenon.core.value.Type.TIMESTAMP;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The functions that make dates and times from their fields, step through the calendar, or change zones. */
final class CalendarFunctions {
    private static final double SECONDS_IN_31_DAYS = 31 * 86_400;

    private CalendarFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "MAKE_DATE" -> given.variadic(List.of(LONG), DATE, v -> CalendarTimes.checkedDay(day(v).toEpochDay()));
            case "MAKE_TIMESTAMP" ->
                given.variadic(
                        List.of(LONG, LONG, LONG, LONG, LONG, DECIMAL, STRING), TIMESTAMP, CalendarFunctions::time);
            case "MAKE_DT_INTERVAL" -> interval(given);
            case "UNIX_DATE" -> given.unary(DATE, LONG, day -> day);
            case "DATE_FROM_UNIX_DATE" -> given.unary(LONG, DATE, day -> CalendarTimes.checkedDay((Long) day));
            case "TO_TIMESTAMP_LTZ" -> toTimestamp(given);
            case "TRUNC" -> truncate(given);
            case "NEXT_DAY" -> nextDay(given);
            case "MONTHS_BETWEEN" ->
                given.variadic(List.of(TIMESTAMP, TIMESTAMP, BOOLEAN), DOUBLE, v -> {
                    double months =
                            monthsBetween(CalendarTimes.calendar((Long) v[0]), CalendarTimes.calendar((Long) v[1]));
                    return v.length == 2 || (Boolean) v[2] ? Math.round(months * 1e8) / 1e8 : months;
                });
            case "DAYNAME" -> printed(given.as(0, DATE), "EEE");
            case "MONTHNAME" -> printed(given.as(0, DATE), "MMM");
            case "CONVERT_TIMEZONE" ->
                given.count() == 2
                        ? FunctionRegistry.call("FROM_UTC_TIMESTAMP", List.of(given.get(1), given.get(0)))
                        : moved(given.get(2), given.get(0), given.get(1));
            case "CONVERT_TZ" -> {
                Expr moved = moved(given.get(0), given.get(1), given.get(2));
                yield given.get(0).type() == STRING ? printed(moved, "yyyy-MM-dd HH:mm:ss") : moved;
            }
            default -> null;
        };
    }

    private static LocalDate day(Object[] fields) {
        return LocalDate.of(field(fields, 0), field(fields, 1), field(fields, 2));
    }

    /** A leap second is the start of the next minute. */
    private static long time(Object[] fields) {
        long micros = Numbers.bounded((BigDecimal) fields[5])
                .setScale(6, RoundingMode.HALF_UP)
                .unscaledValue()
                .longValueExact();
        if (micros < 0 || micros > Unit.MINUTE.micros()) {
            throw new EvaluationFailure();
        }
        return CalendarTimes.micros(
                day(fields).atTime(field(fields, 3), field(fields, 4)).plus(micros, ChronoUnit.MICROS),
                fields.length > 6 ? TimeText.zone((String) fields[6]) : ZoneOffset.UTC);
    }

    private static int field(Object[] fields, int index) {
        return Math.toIntExact((Long) fields[index]);
    }

    private static Expr interval(Arguments given) {
        List<Unit> units = List.of(Unit.DAY, Unit.HOUR, Unit.MINUTE, Unit.SECOND);
        Expr sum = new Interval(0, 0);
        for (int i = 0; i < given.count(); i++) {
            Expr count = units.get(i) == Unit.SECOND ? given.get(i) : given.as(i, LONG);
            Expr part = Arithmetic.times(new Interval(0, units.get(i).micros()), count);
            sum = i == 0 ? part : Arithmetic.plus(sum, part);
        }
        return sum;
    }

    /** Flink's function reads a number with a precision, and Spark's reads text with a pattern. */
    private static Expr toTimestamp(Arguments given) {
        if (!Coercion.isNumber(given.get(0).type())) {
            return FunctionRegistry.call("TO_TIMESTAMP", given.all());
        }
        Object precision = given.count() == 2 && given.get(1) instanceof Constant known ? known.value() : null;
        if (!(precision instanceof Long digits) || (digits != 0 && digits != 3 && digits != 6)) {
            throw new ArgumentError(
                    "TO_TIMESTAMP_LTZ needs to be told what " + given.get(0).sql() + " counts",
                    "give 0 for seconds, 3 for milliseconds or 6 for microseconds: TO_TIMESTAMP_LTZ("
                            + given.get(0).sql() + ", 3)");
        }
        return given.binary(
                DECIMAL,
                LONG,
                TIMESTAMP,
                (count, unused) -> CalendarTimes.checked(Numbers.bounded((BigDecimal) count)
                        .movePointRight(6 - digits.intValue())
                        .setScale(0, RoundingMode.DOWN)
                        .longValueExact()));
    }

    private static Expr truncate(Arguments given) {
        if (Coercion.isNumber(given.get(0).type())) {
            throw new ArgumentError("TRUNC is for dates", "for a number, write TRUNCATE");
        }
        Unit unit = TimeFunctions.unit(given.literal(1, "'MONTH'"));
        if (unit.months() == 0 && unit != Unit.WEEK) {
            throw new ArgumentError(
                    "TRUNC goes back to the start of a YEAR, QUARTER, MONTH or WEEK",
                    "write DATE_TRUNC('" + unit + "', " + given.get(0).sql() + ")");
        }
        return Casts.cast(FunctionRegistry.call("DATE_TRUNC", List.of(given.get(1), given.as(0, DATE))), DATE);
    }

    private static Expr nextDay(Arguments given) {
        return given.binary(
                DATE,
                STRING,
                DATE,
                (day, name) -> CalendarTimes.checkedDay(LocalDate.ofEpochDay((Long) day)
                        .with(TemporalAdjusters.next(dayOfWeek(((String) name).toUpperCase(Locale.ROOT))))
                        .toEpochDay()));
    }

    private static DayOfWeek dayOfWeek(String name) {
        for (DayOfWeek day : DayOfWeek.values()) {
            if ((name.length() == 2 || name.length() == 3)
                    ? day.name().startsWith(name)
                    : day.name().equals(name)) {
                return day;
            }
        }
        throw new EvaluationFailure();
    }

    /** Whole between the same day of two months, or their last days. Otherwise, the rest counts in months of 31 days. */
    private static double monthsBetween(LocalDateTime later, LocalDateTime earlier) {
        long months = later.getLong(ChronoField.PROLEPTIC_MONTH) - earlier.getLong(ChronoField.PROLEPTIC_MONTH);
        int days = later.getDayOfMonth() - earlier.getDayOfMonth();
        if (days == 0 || (endsMonth(later) && endsMonth(earlier))) {
            return (double) months;
        }
        int seconds = days * 86_400
                + later.toLocalTime().toSecondOfDay()
                - earlier.toLocalTime().toSecondOfDay();
        return (double) months + seconds / SECONDS_IN_31_DAYS;
    }

    private static boolean endsMonth(LocalDateTime time) {
        return time.getDayOfMonth() == time.toLocalDate().lengthOfMonth();
    }

    private static Expr printed(Expr time, String pattern) {
        return FunctionRegistry.call("DATE_FORMAT", List.of(time, Constant.of(pattern)));
    }

    private static Expr moved(Expr time, Expr from, Expr to) {
        Expr instant = FunctionRegistry.call("TO_UTC_TIMESTAMP", List.of(time, from));
        return FunctionRegistry.call("FROM_UTC_TIMESTAMP", List.of(instant, to));
    }
}
