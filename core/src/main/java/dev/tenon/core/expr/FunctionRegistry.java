package dev.tenon.core.expr;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The functions that a query can call by name. */
public final class FunctionRegistry {
    /** Each function's other names, then its arguments: {@code [x]} may be left out, and {@code ...} repeats. */
    private static final String CATALOGUE = """
            COALESCE NVL IFNULL(value, ...)
            NULLIF(value, other)
            NVL2(value, then, otherwise)
            IF IFF(condition, then, otherwise)
            GREATEST(value, other, ...)
            LEAST(value, other, ...)
            ISNULL(value)
            ISNOTNULL(value)
            UPPER UCASE(text)
            LOWER LCASE(text)
            INITCAP(text)
            LENGTH LEN CHAR_LENGTH CHARACTER_LENGTH(text)
            TRIM BTRIM(text, [characters])
            LTRIM([characters], text)
            RTRIM([characters], text)
            SUBSTRING SUBSTR(text, position, [length])
            LEFT(text, length)
            RIGHT(text, length)
            REPLACE(text, sought, [replacement])
            CONCAT(text, ...)
            CONCAT_WS(separator, text, ...)
            LPAD(text, length, [padding])
            RPAD(text, length, [padding])
            REPEAT(text, times)
            REVERSE(text)
            INSTR(text, sought)
            LOCATE POSITION(sought, text, [from])
            CONTAINS(text, sought)
            STARTSWITH STARTS_WITH(text, prefix)
            ENDSWITH ENDS_WITH(text, suffix)
            SPLIT_PART(text, delimiter, number)
            SUBSTRING_INDEX(text, delimiter, count)
            REGEXP_LIKE RLIKE(text, pattern)
            REGEXP_EXTRACT(text, pattern, [group])
            REGEXP_REPLACE(text, pattern, replacement)
            MD5(text)
            SHA1(text)
            SHA2(text, bits)
            ABS(number)
            SIGN SIGNUM(number)
            ROUND(number, [places])
            BROUND(number, [places])
            FLOOR(number)
            CEIL CEILING(number)
            MOD(dividend, divisor)
            PMOD(dividend, divisor)
            POWER POW(base, exponent)
            SQRT(number)
            EXP(number)
            LN(number)
            LOG([base], number)
            LOG10(number)
            LOG2(number)
            SIN(radians)
            COS(radians)
            TAN(radians)
            ASIN(number)
            ACOS(number)
            ATAN(number)
            ATAN2(y, x)
            RADIANS(degrees)
            DEGREES(radians)
            PI()
            YEAR(time)
            QUARTER(time)
            MONTH(time)
            WEEKOFYEAR(time)
            DAY DAYOFMONTH(time)
            DAYOFWEEK(time)
            WEEKDAY(time)
            DAYOFYEAR(time)
            HOUR(time)
            MINUTE(time)
            SECOND(time)
            DATE_PART(field, time)
            DATE_TRUNC(unit, time)
            TUMBLE WINDOW(time, size)
            TIMESTAMPADD(unit, count, time)
            TIMESTAMPDIFF(unit, earlier, later)
            DATE_ADD(date, days)
            DATE_SUB(date, days)
            DATEDIFF(later, earlier)
            ADD_MONTHS(date, months)
            LAST_DAY(date)
            DATE_FORMAT(time, pattern)
            TO_DATE DATE(value, [pattern])
            TO_TIMESTAMP TIMESTAMP(value, [pattern])
            UNIX_TIMESTAMP(time)
            UNIX_SECONDS(time)
            UNIX_MILLIS(time)
            UNIX_MICROS(time)
            TIMESTAMP_SECONDS(number)
            TIMESTAMP_MILLIS(number)
            TIMESTAMP_MICROS(number)
            FROM_UNIXTIME(seconds, [pattern])
            FROM_UTC_TIMESTAMP(time, zone)
            TO_UTC_TIMESTAMP(time, zone)
            GET_JSON_OBJECT(json, path)
            JSON_VALUE(json, path)
            JSON_QUERY(json, path)
            JSON_EXISTS(json, path)
            JSON_ARRAY_LENGTH(json)
            """;

    private static final Map<String, Signature> SIGNATURES = readCatalogue();

    private record Signature(String name, String parameters) {
        boolean takes(int count) {
            String[] each = parameters.isEmpty() ? new String[0] : parameters.split(", ", -1);
            int needed = 0;
            for (String parameter : each) {
                needed += Character.isLetter(parameter.charAt(0)) ? 1 : 0;
            }
            return count >= needed && (count <= each.length || parameters.endsWith("..."));
        }
    }

    private FunctionRegistry() {}

    private static Map<String, Signature> readCatalogue() {
        Map<String, Signature> signatures = new LinkedHashMap<>();
        for (String line : CATALOGUE.strip().split("\n", -1)) {
            int open = line.indexOf('(');
            String[] names = line.substring(0, open).split(" ", -1);
            for (String name : names) {
                signatures.put(name, new Signature(names[0], line.substring(open + 1, line.length() - 1)));
            }
        }
        return signatures;
    }

    /** Returns the names of all functions, in upper case. */
    public static Set<String> names() {
        return Collections.unmodifiableSet(SIGNATURES.keySet());
    }

    /** Calls one of {@link #names}. */
    public static Expr call(String name, List<Expr> arguments) {
        Signature signature = requireNonNull(SIGNATURES.get(name), name);
        if (!signature.takes(arguments.size())) {
            throw new ArgumentError(
                    name + " does not take " + arguments.size() + (arguments.size() == 1 ? " argument" : " arguments"),
                    "write " + name + "(" + signature.parameters() + ")");
        }
        Arguments given = new Arguments(signature.name(), arguments);
        Expr call = conditional(given);
        call = call != null ? call : TextFunctions.call(given);
        call = call != null ? call : NumberFunctions.call(given);
        call = call != null ? call : TimeFunctions.call(given);
        call = call != null ? call : RegexFunctions.call(given);
        return requireNonNull(call != null ? call : JsonFunctions.call(given), name);
    }

    /** {@code TRIM(LEADING characters FROM text)}, or with {@code TRAILING}. */
    public static Expr trimOneEnd(Expr text, Expr characters, boolean leading) {
        return TextFunctions.trimTextFirst(
                new Arguments(leading ? "LTRIM" : "RTRIM", List.of(text, characters)), leading, !leading);
    }

    private static @Nullable Expr conditional(Arguments given) {
        return switch (given.name()) {
            case "COALESCE" -> Logic.coalesce(given.all());
            case "NULLIF" ->
                Logic.choose(List.of(
                        Comparisons.compare(Op.EQUAL, given.get(0), given.get(1)), Constant.NULL, given.get(0)));
            case "NVL2" -> Logic.choose(List.of(Comparisons.isNull(given.get(0)), given.get(2), given.get(1)));
            case "IF" -> Logic.choose(given.all());
            case "GREATEST" -> Logic.extreme(given.name(), given.all(), 1);
            case "LEAST" -> Logic.extreme(given.name(), given.all(), -1);
            case "ISNULL" -> Comparisons.isNull(given.get(0));
            case "ISNOTNULL" -> Logic.not(Comparisons.isNull(given.get(0)));
            default -> null;
        };
    }
}
