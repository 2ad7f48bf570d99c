package dev.tenon.core.expr;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The names and parameters of all functions. The text is searched when needed, so that a start reads none of it. */
final class Catalogue {
    /** Each function's other names, then its arguments: {@code [x]} may be left out, and {@code ...} repeats. */
    private static final String SCALAR = """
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
            WINDOW_TIME(window)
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

    /** {@code name} is the first of a function's names. */
    record Signature(String name, String parameters, boolean isNested) {
        boolean takes(int count) {
            String[] each = parameters.isEmpty() ? new String[0] : parameters.split(", ", -1);
            int needed = 0;
            for (String parameter : each) {
                needed += Character.isLetter(parameter.charAt(0)) ? 1 : 0;
            }
            return count >= needed && (count <= each.length || parameters.endsWith("..."));
        }
    }

    private Catalogue() {}

    static @Nullable Signature find(String name) {
        for (int i = 0; i < name.length(); i++) {
            if (!Character.isJavaIdentifierPart(name.charAt(i))) {
                return null;
            }
        }
        Signature scalar = find(name, SCALAR, false);
        return scalar != null ? scalar : find(name, NestedFunctions.CATALOGUE, true);
    }

    private static @Nullable Signature find(String name, String text, boolean isNested) {
        for (int at = text.indexOf(name); at >= 0 && !name.isEmpty(); at = text.indexOf(name, at + 1)) {
            char after = text.charAt(at + name.length());
            if ((at == 0 || Character.isWhitespace(text.charAt(at - 1))) && (after == ' ' || after == '(')) {
                String line = text.substring(text.lastIndexOf('\n', at) + 1, text.indexOf('\n', at));
                return new Signature(
                        namesIn(line).get(0), line.substring(line.indexOf('(') + 1, line.length() - 1), isNested);
            }
        }
        return null;
    }

    static Set<String> names() {
        Set<String> names = new LinkedHashSet<>();
        (SCALAR + NestedFunctions.CATALOGUE).lines().forEach(line -> names.addAll(namesIn(line)));
        return names;
    }

    private static List<String> namesIn(String line) {
        return List.of(line.substring(0, line.indexOf('(')).split(" ", -1));
    }
}
