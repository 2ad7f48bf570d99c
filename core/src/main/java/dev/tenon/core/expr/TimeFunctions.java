package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.DATE;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;
import static dev.tenon.core.value.Type.TIMESTAMP;

import dev.tenon.core.value.Type;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAdjusters;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The functions on timestamps and dates. The calendar is that of UTC. */
final class TimeFunctions {
    private static final String UNITS = "YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND";

    private static final String PATTERN = "'yyyy-MM-dd HH:mm'";

    private TimeFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "YEAR" -> dayField(given, LocalDate::getYear);
            case "QUARTER" -> dayField(given, day -> day.get(IsoFields.QUARTER_OF_YEAR));
            case "MONTH" -> dayField(given, LocalDate::getMonthValue);
            case "WEEKOFYEAR" -> dayField(given, day -> day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case "DAY" -> dayField(given, LocalDate::getDayOfMonth);
            case "DAYOFWEEK" -> dayField(given, day -> day.getDayOfWeek().getValue() % 7 + 1);
            case "WEEKDAY" -> dayField(given, day -> day.getDayOfWeek().getValue() - 1);
            case "DAYOFYEAR" -> dayField(given, LocalDate::getDayOfYear);
            case "HOUR" -> field(given, LocalDateTime::getHour);
            case "MINUTE" -> field(given, LocalDateTime::getMinute);
            case "SECOND" -> field(given, LocalDateTime::getSecond);
            case "DATE_PART" -> TimeFields.extract(given);
            case "DATE_TRUNC" -> truncate(given, unit(given));
            case "TUMBLE" -> tumble(given);
            case "WINDOW_TIME" -> WindowStruct.time(given.get(0));
            case "TIMESTAMPADD" -> add(given, unit(given));
            case "TIMESTAMPDIFF" -> difference(given, unit(given));
            case "DATE_ADD" -> Arithmetic.plus(given.as(0, DATE), given.as(1, LONG));
            case "DATE_SUB" -> Arithmetic.minus(given.as(0, DATE), given.as(1, LONG));
            case "DATEDIFF" -> given.binary(DATE, DATE, LONG, (later, earlier) -> (Long) later - (Long) earlier);
            case "ADD_MONTHS" ->
                given.binary(
                        DATE,
                        LONG,
                        DATE,
                        (day, months) -> CalendarTimes.checkedDay(LocalDate.ofEpochDay((Long) day)
                                .plusMonths((Long) months)
                                .toEpochDay()));
            case "LAST_DAY" ->
                given.unary(
                        DATE,
                        DATE,
                        day -> LocalDate.ofEpochDay((Long) day)
                                .with(TemporalAdjusters.lastDayOfMonth())
                                .toEpochDay());
            case "DATE_FORMAT" -> format(given, TIMESTAMP, 1);
            case "FROM_UNIXTIME" ->
                format(given.withDefaults(2, Constant.of("yyyy-MM-dd HH:mm:ss")), LONG, Unit.SECOND.micros());
            case "TO_DATE" -> Casts.cast(given.count() == 1 ? given.get(0) : parse(given), DATE);
            case "TO_TIMESTAMP" -> given.count() == 1 ? Casts.cast(given.get(0), TIMESTAMP) : parse(given);
            // Before 1970, Spark rounds UNIX_TIMESTAMP towards zero and UNIX_SECONDS down. Stored state knows both by
            // one name.
            case "UNIX_TIMESTAMP" ->
                (given.count() == 1 ? given : new Arguments(given.name(), List.of(parse(given))))
                        .unary(TIMESTAMP, LONG, time -> (Long) time / Unit.SECOND.micros());
            case "UNIX_SECONDS" -> toEpoch(new Arguments("UNIX_TIMESTAMP", given.all()), Unit.SECOND);
            case "UNIX_MILLIS" -> toEpoch(given, Unit.MILLISECOND);
            case "UNIX_MICROS" -> toEpoch(given, Unit.MICROSECOND);
            case "TIMESTAMP_SECONDS" -> Casts.cast(Coercion.number(given.get(0)), TIMESTAMP);
            case "TIMESTAMP_MILLIS" -> fromEpoch(given, Unit.MILLISECOND);
            case "TIMESTAMP_MICROS" -> fromEpoch(given, Unit.MICROSECOND);
            case "FROM_UTC_TIMESTAMP" ->
                inZone(
                        given,
                        (time, zone) -> time.atOffset(ZoneOffset.UTC)
                                .atZoneSameInstant(zone)
                                .toLocalDateTime());
            case "TO_UTC_TIMESTAMP" ->
                inZone(
                        given,
                        (time, zone) -> time.atZone(zone)
                                .withZoneSameInstant(ZoneOffset.UTC)
                                .toLocalDateTime());
            default -> null;
        };
    }

    /** Text is read as a date, so its day is the one that is written, whatever its offset. */
    private static Expr dayField(Arguments given, ToIntFunction<LocalDate> field) {
        return given.get(0).type() == STRING
                ? given.unary(DATE, LONG, day -> (long) field.applyAsInt(LocalDate.ofEpochDay((Long) day)))
                : field(given, time -> field.applyAsInt(time.toLocalDate()));
    }

    private static Expr field(Arguments given, ToIntFunction<LocalDateTime> field) {
        return new Arguments(given.name(), List.of(clockTime(given.get(0))))
                .unary(TIMESTAMP, LONG, time -> (long) field.applyAsInt(CalendarTimes.calendar((Long) time)));
    }

    /** Converts the argument of HOUR, MINUTE or SECOND. If it is text, it needs no date. */
    static Expr clockTime(Expr time) {
        if (time.type() != STRING) {
            return time;
        }
        CallBody body = CallBody.of(time, text -> TimeText.clockTime((String) text));
        return Call.of(Op.NULL_IF_ANY_IS, TIMESTAMP, List.of(time), CallSyntax.UNSEEN, body);
    }

    private static Unit unit(Arguments given) {
        return unit(given.literal(0, "'HOUR'"));
    }

    static Unit unit(String name) {
        return switch (name.toUpperCase(Locale.ROOT)) {
            case "YYYY", "YY" -> Unit.YEAR;
            case "MON", "MM" -> Unit.MONTH;
            case "DD" -> Unit.DAY;
            default ->
                Unit.named(name)
                        .orElseThrow(() -> new ArgumentError(
                                name + " is not a unit of time", "use one of " + UNITS + ", MICROSECOND"));
        };
    }

    private static Expr truncate(Arguments given, Unit unit) {
        return given.binary(STRING, TIMESTAMP, TIMESTAMP, (unused, micros) -> startOf(unit, (Long) micros));
    }

    /** {@code CEIL(time TO unit)}, given the time and then the unit. */
    static Expr ceiling(Arguments given) {
        Unit unit = unit(given.literal(1, "'HOUR'"));
        return given.binary(TIMESTAMP, STRING, TIMESTAMP, (micros, unused) -> {
            long start = startOf(unit, (Long) micros);
            return start == (Long) micros
                    ? start
                    : CalendarTimes.checked(CalendarTimes.plusMonths(start, unit.months()) + unit.micros());
        });
    }

    private static long startOf(Unit unit, long micros) {
        if (unit.months() == 0 && unit != Unit.WEEK) {
            return micros - Math.floorMod(micros, unit.micros());
        }
        LocalDate day = CalendarTimes.calendar(micros).toLocalDate();
        LocalDate first = unit == Unit.WEEK
                ? day.minusDays(day.getDayOfWeek().getValue() - 1L)
                : day.withDayOfMonth(1).minusMonths((day.getMonthValue() - 1) % unit.months());
        return CalendarTimes.micros(first.atStartOfDay());
    }

    private static Expr tumble(Arguments given) {
        if (!(TimeArithmetic.fixedLength(given.get(1)) instanceof Interval size) || size.micros() <= 0) {
            throw new ArgumentError("a window's size must be constant and above zero", "for example INTERVAL '1' HOUR");
        }
        Expr time = given.as(0, TIMESTAMP);
        long micros = size.micros();
        CallBody body =
                CallBody.of(time, value -> CalendarTimes.checked((Long) value - Math.floorMod((Long) value, micros)));
        return Call.of(
                Op.TUMBLE, TIMESTAMP, List.of(time, new Interval(0, micros)), CallSyntax.function("TUMBLE", 2), body);
    }

    private static Expr add(Arguments given, Unit unit) {
        Expr count = given.as(1, LONG);
        if (unit.months() == 0 || (count instanceof Constant && !Constant.isNull(count))) {
            Expr length = Arithmetic.times(new Interval(unit.months(), unit.micros()), count);
            return Arithmetic.plus(given.as(2, TIMESTAMP), length);
        }
        return given.variadic(
                List.of(STRING, LONG, TIMESTAMP),
                TIMESTAMP,
                v -> CalendarTimes.plusMonths((Long) v[2], Math.multiplyExact((Long) v[1], unit.months())));
    }

    private static Expr difference(Arguments given, Unit unit) {
        CallBody.Variadic whole = unit.months() == 0
                ? v -> Math.subtractExact((Long) v[2], (Long) v[1]) / unit.micros()
                : v -> ChronoUnit.MONTHS.between(
                                CalendarTimes.calendar((Long) v[1]), CalendarTimes.calendar((Long) v[2]))
                        / unit.months();
        return given.variadic(List.of(STRING, TIMESTAMP), LONG, whole);
    }

    private static Expr toEpoch(Arguments given, Unit unit) {
        return given.unary(TIMESTAMP, LONG, time -> Math.floorDiv((Long) time, unit.micros()));
    }

    private static Expr fromEpoch(Arguments given, Unit unit) {
        return given.unary(
                LONG, TIMESTAMP, count -> CalendarTimes.checked(Math.multiplyExact((Long) count, unit.micros())));
    }

    private static Expr format(Arguments given, Type from, long microsEach) {
        TimePattern pattern = TimePattern.forPrinting(given.literal(1, PATTERN));
        return given.binary(
                from, STRING, STRING, (time, unused) -> pattern.print(Math.multiplyExact((Long) time, microsEach)));
    }

    private static Expr parse(Arguments given) {
        TimePattern pattern = TimePattern.forParsing(given.literal(1, PATTERN));
        Arguments named = new Arguments("TO_TIMESTAMP", given.all());
        return Coercion.isTime(given.get(0).type())
                ? named.binary(TIMESTAMP, STRING, TIMESTAMP, (time, unused) -> time)
                : named.binary(STRING, STRING, TIMESTAMP, (text, unused) -> pattern.parse((String) text));
    }

    private static Expr inZone(Arguments given, BiFunction<LocalDateTime, ZoneId, LocalDateTime> move) {
        ZoneId fixed = given.get(1) instanceof Constant c && c.value() instanceof String name ? zone(name) : null;
        return given.binary(
                TIMESTAMP,
                STRING,
                TIMESTAMP,
                (time, name) -> CalendarTimes.micros(move.apply(
                        CalendarTimes.calendar((Long) time), fixed != null ? fixed : TimeText.zone((String) name))));
    }

    private static ZoneId zone(String name) {
        try {
            return TimeText.zone(name);
        } catch (DateTimeException e) {
            throw new ArgumentError(
                    CallSyntax.quoted(name) + " is not a time zone", "for example 'Europe/Paris' or '+02:00'");
        }
    }
}
