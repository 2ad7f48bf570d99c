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
            NULLIFZERO(number)
            ZEROIFNULL(number)
            EQUAL_NULL(value, other)
            DECODE(value, candidate, ...)
            STRING(value)
            BIGINT INT SMALLINT TINYINT(value)
            DOUBLE FLOAT(value)
            DECIMAL(value)
            BOOLEAN(value)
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
            SPLIT_INDEX(text, delimiter, index)
            FIND_IN_SET(item, list)
            ELT(number, text, ...)
            SPACE(length)
            OVERLAY(text, replacement, position, [length])
            TRANSLATE(text, from, to)
            MASK(text, [upper], [lower], [digit], [other])
            ASCII(text)
            CHR CHAR(number)
            LUHN_CHECK(digits)
            SOUNDEX(text)
            LEVENSHTEIN(text, other, [most])
            FORMAT_STRING PRINTF(format, [value], ...)
            FORMAT_NUMBER(number, places)
            TO_CHAR TO_VARCHAR(value, pattern)
            TO_NUMBER(text, pattern)
            PARSE_URL(url, part, [key])
            URL_ENCODE(text)
            URL_DECODE(text)
            LIKE(text, pattern, [escape])
            ILIKE(text, pattern, [escape])
            REGEXP_LIKE RLIKE REGEXP(text, pattern)
            REGEXP_EXTRACT(text, pattern, [group])
            REGEXP_REPLACE(text, pattern, replacement, [position])
            REGEXP_SUBSTR(text, pattern)
            REGEXP_INSTR(text, pattern)
            REGEXP_COUNT(text, pattern)
            MD5(text)
            SHA1 SHA(text)
            SHA2(text, bits)
            SHA224(text)
            SHA256(text)
            SHA384(text)
            SHA512(text)
            CRC32(text)
            HASH(value, ...)
            XXHASH64(value, ...)
            BINARY(text)
            OCTET_LENGTH(text)
            BIT_LENGTH(text)
            HEX(value)
            UNHEX(text)
            BASE64(bytes)
            UNBASE64(text)
            TO_BASE64(text)
            FROM_BASE64(text)
            TO_BINARY(text, [format])
            ENCODE(text, charset)
            IS_VALID_UTF8(bytes)
            MAKE_VALID_UTF8(bytes)
            VALIDATE_UTF8(bytes)
            BITAND(number, other)
            BITOR(number, other)
            BITXOR(number, other)
            BITNOT(number)
            SHIFTLEFT(number, places)
            SHIFTRIGHT(number, places)
            SHIFTRIGHTUNSIGNED(number, places)
            BIT_GET GETBIT(number, position)
            BIT_COUNT(number)
            BIN(number)
            CONV(digits, from, to)
            ABS(number)
            SIGN SIGNUM(number)
            ROUND(number, [places])
            BROUND(number, [places])
            TRUNCATE(number, [places])
            FLOOR(number, [places])
            CEIL CEILING(number, [places])
            POSITIVE(number)
            NEGATIVE(number)
            DIV(dividend, divisor)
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
            E()
            SINH(number)
            COSH(number)
            TANH(number)
            ASINH(number)
            ACOSH(number)
            ATANH(number)
            CBRT(number)
            EXPM1(number)
            LOG1P(number)
            RINT(number)
            FACTORIAL(number)
            COT(radians)
            SEC(radians)
            CSC(radians)
            HYPOT(x, y)
            WIDTH_BUCKET(number, start, end, buckets)
            YEAR(time)
            QUARTER(time)
            MONTH(time)
            WEEKOFYEAR WEEK(time)
            DAY DAYOFMONTH(time)
            DAYOFWEEK(time)
            WEEKDAY(time)
            DAYOFYEAR(time)
            HOUR(time)
            MINUTE(time)
            SECOND(time)
            DAYNAME(time)
            MONTHNAME(time)
            DATE_PART DATEPART(field, time)
            DATE_TRUNC(unit, time)
            TUMBLE WINDOW(time, size)
            TIMESTAMPADD(unit, count, time)
            TIMESTAMPDIFF(unit, earlier, later)
            DATE_ADD(date, days)
            DATE_SUB(date, days)
            DATEDIFF(later, earlier)
            ADD_MONTHS(date, months)
            LAST_DAY(date)
            NEXT_DAY(date, weekday)
            TRUNC(date, unit)
            MONTHS_BETWEEN(later, earlier, [rounded])
            MAKE_DATE(year, month, day)
            MAKE_TIMESTAMP MAKE_TIMESTAMP_LTZ MAKE_TIMESTAMP_NTZ(year, month, day, hour, minute, second, [zone])
            MAKE_DT_INTERVAL([days], [hours], [minutes], [seconds])
            UNIX_DATE(date)
            DATE_FROM_UNIX_DATE(days)
            DATE_FORMAT(time, pattern)
            TO_DATE DATE(value, [pattern])
            TO_TIMESTAMP TIMESTAMP TO_TIMESTAMP_NTZ(value, [pattern])
            TO_TIMESTAMP_LTZ(value, [precision])
            UNIX_TIMESTAMP TO_UNIX_TIMESTAMP(time, [pattern])
            UNIX_SECONDS(time)
            UNIX_MILLIS(time)
            UNIX_MICROS(time)
            TIMESTAMP_SECONDS(number)
            TIMESTAMP_MILLIS(number)
            TIMESTAMP_MICROS(number)
            FROM_UNIXTIME(seconds, [pattern])
            FROM_UTC_TIMESTAMP(time, zone)
            TO_UTC_TIMESTAMP(time, zone)
            CONVERT_TIMEZONE([from], to, time)
            CONVERT_TZ(time, from, to)
            TRY_ADD(value, other)
            TRY_SUBTRACT(value, other)
            TRY_MULTIPLY(value, other)
            TRY_DIVIDE(dividend, divisor)
            TRY_MOD(dividend, divisor)
            TRY_TO_NUMBER(text, pattern)
            TRY_TO_BINARY(text, [format])
            TRY_TO_DATE(value, [pattern])
            TRY_TO_TIMESTAMP(value, [pattern])
            TRY_MAKE_TIMESTAMP TRY_MAKE_TIMESTAMP_LTZ TRY_MAKE_TIMESTAMP_NTZ(year, month, day, hour, minute, second, [zone])
            TRY_PARSE_URL(url, part, [key])
            TRY_URL_DECODE(text)
            TRY_VALIDATE_UTF8(bytes)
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
        for (String line : (CATALOGUE + NestedFunctions.CATALOGUE).strip().split("\n", -1)) {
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
        Expr call = NestedFunctions.call(given);
        call = call != null ? call : conditional(given);
        call = call != null || arguments.stream().noneMatch(Bytes::is) ? call : ByteStrings.call(given);
        call = call != null ? call : TextFunctions.call(given);
        call = call != null ? call : NumberFunctions.call(given);
        call = call != null ? call : TimeFunctions.call(given);
        call = call != null ? call : RegexFunctions.call(given);
        call = call != null ? call : JsonFunctions.call(given);
        call = call != null ? call : HashFunctions.call(given);
        call = call != null ? call : CalendarFunctions.call(given);
        call = call != null ? call : Conversions.call(given);
        call = call != null ? call : EncodingFunctions.call(given);
        call = call != null ? call : BitFunctions.call(given);
        call = call != null ? call : CharacterFunctions.call(given);
        call = call != null ? call : FormatFunctions.call(given);
        call = call != null ? call : UrlFunctions.call(given);
        return requireNonNull(call != null ? call : Attempts.call(given), name);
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
            case "NULLIFZERO" -> call("NULLIF", List.of(given.get(0), Constant.of(0)));
            case "ZEROIFNULL" -> Logic.coalesce(List.of(given.get(0), Constant.of(0)));
            case "EQUAL_NULL" -> Comparisons.compare(Op.NULL_SAFE_EQUAL, given.get(0), given.get(1));
            // With two arguments, DECODE turns bytes into text.
            case "DECODE" -> given.count() == 2 ? null : Logic.decode(given.all());
            case "IF" -> Logic.choose(given.all());
            case "GREATEST" -> Logic.extreme(given.name(), given.all(), 1);
            case "LEAST" -> Logic.extreme(given.name(), given.all(), -1);
            case "ISNULL" -> Comparisons.isNull(given.get(0));
            case "ISNOTNULL" -> Logic.not(Comparisons.isNull(given.get(0)));
            default -> null;
        };
    }
}
