package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.DATE;
import static dev.tenon.core.value.Type.DECIMAL;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;
import static dev.tenon.core.value.Type.TIMESTAMP;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.List;
import java.util.Locale;

/** EXTRACT and DATE_PART: one field of a time or of an interval. */
final class TimeFields {
    private TimeFields() {}

    static Expr extract(Arguments given) {
        String name = given.literal(0, "'HOUR'").toUpperCase(Locale.ROOT);
        String field = switch (name) {
            case "Y", "YR", "YRS" -> "YEAR";
            case "QTR" -> "QUARTER";
            case "MON", "MONS" -> "MONTH";
            case "W" -> "WEEK";
            case "D" -> "DAY";
            case "H", "HR", "HRS" -> "HOUR";
            case "M", "MIN", "MINS" -> "MINUTE";
            case "S", "SEC", "SECS" -> "SECOND";
            default -> Unit.named(name).map(Unit::name).orElse(name);
        };
        return Interval.is(given.get(1)) ? ofInterval(field, given) : ofTime(field, given);
    }

    private static Expr ofTime(String field, Arguments given) {
        List<Expr> time = List.of(given.get(1));
        return switch (field) {
            case "YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE", "DAYOFWEEK" -> FunctionRegistry.call(field, time);
            case "WEEK" -> FunctionRegistry.call("WEEKOFYEAR", time);
            case "DOW" -> FunctionRegistry.call("DAYOFWEEK", time);
            case "DOY" -> FunctionRegistry.call("DAYOFYEAR", time);
            case "DAYOFWEEK_ISO", "DOW_ISO", "ISODOW" ->
                Arithmetic.plus(FunctionRegistry.call("WEEKDAY", time), Constant.of(1));
            case "YEAROFWEEK", "ISOYEAR" ->
                given.binary(
                        STRING,
                        DATE,
                        LONG,
                        (unused, day) -> LocalDate.ofEpochDay((Long) day).getLong(IsoFields.WEEK_BASED_YEAR));
            case "EPOCH" -> Casts.cast(given.as(1, TIMESTAMP), DECIMAL);
            case "SECOND" ->
                new Arguments(given.name(), List.of(given.get(0), TimeFunctions.clockTime(given.get(1))))
                        .binary(
                                STRING,
                                TIMESTAMP,
                                DECIMAL,
                                (unused, micros) ->
                                        BigDecimal.valueOf(Math.floorMod((Long) micros, Unit.MINUTE.micros()), 6));
            default ->
                throw new ArgumentError(
                        field + " is not a field of a time",
                        "use one of YEAR, QUARTER, MONTH, WEEK, DAY, DOW, DOY, HOUR, MINUTE, SECOND, EPOCH");
        };
    }

    /** Each field has the sign of the interval. */
    private static Expr ofInterval(String field, Arguments given) {
        if (given.get(1) instanceof Interval known && known.micros() == 0 && field.matches("YEAR|MONTH")) {
            return Constant.of(field.equals("YEAR") ? known.months() / 12 : known.months() % 12);
        }
        Expr interval = TimeArithmetic.fixedLength(given.get(1));
        if (field.equals("EPOCH")) {
            return Casts.countOf(Unit.SECOND, interval, DECIMAL);
        }
        CallBody.Unary part = switch (field) {
            case "DAY" -> micros -> (Long) micros / Unit.DAY.micros();
            case "HOUR" -> micros -> (Long) micros / Unit.HOUR.micros() % 24;
            case "MINUTE" -> micros -> (Long) micros / Unit.MINUTE.micros() % 60;
            case "SECOND" -> micros -> BigDecimal.valueOf((Long) micros % Unit.MINUTE.micros(), 6);
            default ->
                throw new ArgumentError(
                        field + " is not a field of this interval", "use one of DAY, HOUR, MINUTE, SECOND, EPOCH");
        };
        return given.strict(field.equals("SECOND") ? DECIMAL : LONG, given.all(), CallBody.of(interval, part));
    }
}
