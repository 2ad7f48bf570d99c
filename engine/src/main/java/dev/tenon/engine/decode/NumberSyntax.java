package dev.tenon.engine.decode;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Tells the spellings of numbers apart. */
final class NumberSyntax {
    private NumberSyntax() {}

    /** Whether this is ASCII digits with, at most, a sign, a point and an exponent. */
    static boolean isPlain(String text) {
        int start = afterSign(text, 0);
        int at = afterDigits(text, start);
        int digits = at - start;
        if (at < text.length() && text.charAt(at) == '.') {
            int fraction = at + 1;
            at = afterDigits(text, fraction);
            digits += at - fraction;
        }
        if (digits > 0 && at < text.length() && (text.charAt(at) == 'e' || text.charAt(at) == 'E')) {
            int exponent = afterSign(text, at + 1);
            return exponent < text.length() && afterDigits(text, exponent) == text.length();
        }
        return digits > 0 && at == text.length();
    }

    /** Whether this is a whole number that is sure to fit in a long. */
    static boolean isShortInteger(String text) {
        int start = afterSign(text, 0);
        return start < text.length() && text.length() - start <= 18 && afterDigits(text, start) == text.length();
    }

    /** Whether a plain number could also be thousands grouped by a point, as 1.234 could. */
    static boolean mayBeGrouped(String plain) {
        int point = plain.length() - 4;
        int start = afterSign(plain, 0);
        return point > start
                && point - start <= 3
                && plain.charAt(point) == '.'
                && plain.charAt(start) != '0'
                && afterDigits(plain, point + 1) == plain.length();
    }

    /** NaN or an infinity, in the spellings of Java, Python, R and PostgreSQL; else null. */
    static @Nullable Double nonFinite(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "nan" -> Double.NaN;
            case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
            case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
            default -> null;
        };
    }

    private static int afterSign(String text, int at) {
        return at < text.length() && (text.charAt(at) == '-' || text.charAt(at) == '+') ? at + 1 : at;
    }

    private static int afterDigits(String text, int start) {
        int at = start;
        while (at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
            at++;
        }
        return at;
    }
}
