package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.BOOLEAN;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;

import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** The functions on the 64 bits of a long, and on its digits in other bases. */
final class BitFunctions {
    private BitFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "BITAND" -> bits(given, (a, b) -> a & b);
            case "BITOR" -> bits(given, (a, b) -> a | b);
            case "BITXOR" -> bits(given, (a, b) -> a ^ b);
            case "BITNOT" -> whole(given).unary(LONG, LONG, n -> ~(Long) n);
            case "SHIFTLEFT" -> bits(given, (n, places) -> n << places);
            case "SHIFTRIGHT" -> bits(given, (n, places) -> n >> places);
            case "SHIFTRIGHTUNSIGNED" -> bits(given, (n, places) -> n >>> places);
            case "BIT_GET" -> bits(given, BitFunctions::bit);
            case "BIT_COUNT" ->
                given.get(0).type() == BOOLEAN
                        ? given.unary(BOOLEAN, LONG, truth -> (Boolean) truth ? 1L : 0L)
                        : whole(given).unary(LONG, LONG, n -> (long) Long.bitCount((Long) n));
            case "BIN" -> given.unary(LONG, STRING, n -> Long.toBinaryString((Long) n));
            case "CONV" ->
                given.variadic(
                        List.of(STRING, LONG), STRING, v -> convert(((String) v[0]).trim(), (Long) v[1], (Long) v[2]));
            default -> null;
        };
    }

    private static Expr bits(Arguments given, LongBinaryOperator function) {
        return whole(given).binary(LONG, LONG, LONG, (a, b) -> function.applyAsLong((Long) a, (Long) b));
    }

    private static Arguments whole(Arguments given) {
        for (Expr each : given.all()) {
            if (each.type() != LONG && !Constant.isNull(each)) {
                throw new ArgumentError(
                        Coercion.describe(each) + ", but bits are those of a long",
                        each.type() == BOOLEAN
                                ? "for conditions, write AND, OR or NOT"
                                : "convert it: CAST(" + each.sql() + " AS BIGINT)"
                                        + (each.type() == STRING ? "; || joins text" : ""));
            }
        }
        return given;
    }

    private static long bit(long value, long position) {
        if (position < 0 || position >= Long.SIZE) {
            throw new EvaluationFailure();
        }
        return (value >> position) & 1;
    }

    /** Reads up to the first character that is not a digit. The result is unsigned, unless its base is negative. */
    private static @Nullable String convert(String text, long from, long to) {
        if (text.isEmpty() || !isBase(from) || !isBase(Math.abs(to))) {
            return null;
        }
        boolean negative = text.charAt(0) == '-';
        int start = negative ? 1 : 0;
        int end = start;
        while (end < text.length() && text.charAt(end) <= 'z' && Character.digit(text.charAt(end), (int) from) >= 0) {
            end++;
        }
        BigInteger digits = BigInteger.ZERO;
        for (int i = start; i < end; i++) {
            digits = digits.multiply(BigInteger.valueOf(from))
                    .add(BigInteger.valueOf(Character.digit(text.charAt(i), (int) from)));
            if (digits.bitLength() > Long.SIZE) {
                throw new EvaluationFailure();
            }
        }
        long value = digits.longValue();
        String converted = to > 0
                ? Long.toUnsignedString(!negative ? value : value < 0 ? -1 : -value, (int) to)
                : (negative || value < 0 ? "-" : "") + Long.toUnsignedString(value < 0 ? -value : value, (int) -to);
        return converted.toUpperCase(Locale.ROOT);
    }

    private static boolean isBase(long base) {
        return base >= Character.MIN_RADIX && base <= Character.MAX_RADIX;
    }
}
