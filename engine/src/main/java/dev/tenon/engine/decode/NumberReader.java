package dev.tenon.engine.decode;

import java.math.BigDecimal;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads one column's longs, doubles and decimals from text. Only a double is ever rounded. */
final class NumberReader {
    private static final Pattern ACCOUNTING = Pattern.compile("^(?:\\((\\d[^()]*)\\)|(\\d.*)-)$");

    private final Complaints complaints;
    private final Limits limits;

    NumberReader(Complaints complaints, Limits limits) {
        this.complaints = complaints;
        this.limits = limits;
    }

    /** A number as people write it, such as 1.234,50, in its plain spelling. Any other text is left as it is. */
    String plain(String written, Notation notation) throws BadRow {
        boolean usual = Numbers.isPlain(written);
        String text = usual ? written : withLeadingSign(narrow(written));
        if (usual || Numbers.isPlain(text)) {
            boolean grouped =
                    Numbers.mayBeGrouped(text) && notation.decimalMark().equals(Optional.of(DecimalMark.COMMA));
            return grouped ? DecimalMark.COMMA.plain(text) : text;
        }
        boolean point = DecimalMark.POINT.fits(text);
        boolean comma = DecimalMark.COMMA.fits(text);
        if (!point || !comma || text.indexOf(',') < 0) {
            return point ? DecimalMark.POINT.plain(text) : comma ? DecimalMark.COMMA.plain(text) : written;
        }
        return notation.decimalMark()
                .orElseThrow(() -> complaints.of(
                        text,
                        "is ambiguous: it could be " + DecimalMark.POINT.plain(text) + " or "
                                + DecimalMark.COMMA.plain(text),
                        "write numbers with a decimal point and no thousands separator"))
                .plain(text);
    }

    /** East Asian keyboards give full-width digits and signs. */
    private static String narrow(String text) {
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            if (chars[i] >= '\uff01' && chars[i] <= '\uff5e') {
                chars[i] = (char) (chars[i] - '\uff01' + '!');
            }
        }
        return new String(chars);
    }

    /** Accountants write a negative number as (12.25) or 12.25-. */
    private static String withLeadingSign(String text) {
        return ACCOUNTING.matcher(text).replaceFirst("-$1$2");
    }

    long toLong(String text) throws BadRow {
        if (Numbers.isShortInteger(text)) {
            return Long.parseLong(text);
        }
        BigDecimal number = toDecimal(text);
        try {
            return number.longValueExact();
        } catch (ArithmeticException e) {
            String cause = number.stripTrailingZeros().scale() > 0 ? "has a fraction" : "is too large";
            throw complaints.of(text, cause + " for a long", "declare the column as decimal");
        }
    }

    double toDouble(String text) throws BadRow {
        if (!Numbers.isPlain(text)) {
            Double special = Numbers.nonFinite(text);
            if (special == null) {
                throw complaints.wrongType(text);
            }
            return special;
        }
        checkDigits(text);
        double number = Double.parseDouble(text);
        if (Double.isInfinite(number) || (number == 0 && toDecimal(text).signum() != 0)) {
            throw complaints.of(text, "is beyond the range of a double", "declare the column as decimal");
        }
        return number;
    }

    BigDecimal toDecimal(String text) throws BadRow {
        if (!Numbers.isPlain(text)) {
            throw complaints.wrongType(text);
        }
        checkDigits(text);
        BigDecimal number;
        try {
            number = new BigDecimal(text);
        } catch (NumberFormatException exponentOverflows) {
            throw exponentTooLarge(text);
        }
        return checked(number);
    }

    /** The same number, if its plain digits are few enough to print and to compute with. */
    BigDecimal checked(BigDecimal number) throws BadRow {
        if (Math.abs((long) number.precision() - number.scale() - 1) > limits.exponent()) {
            throw exponentTooLarge(number.toString());
        }
        return number;
    }

    private BadRow exponentTooLarge(String text) {
        return complaints.of(
                text, "has an exponent beyond " + limits.exponent(), "raise " + Limits.EXPONENT + " if that is meant");
    }

    private void checkDigits(String text) throws BadRow {
        if (text.length() > limits.digits()
                && text.chars().filter(Character::isDigit).count() > limits.digits()) {
            throw complaints.of(
                    text,
                    "has more than " + limits.digits() + " digits",
                    "raise " + Limits.DIGITS + " if that is meant");
        }
    }
}
