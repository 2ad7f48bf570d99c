package dev.tenon.engine.decode;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Reads one column's numbers from text, with the feed's decimal mark if it names one. Only a double is rounded. */
record NumberReader(
        ColumnErrors errors, RecordLimits limits, @Nullable Character namedMark) {

    /** A number as people write it, such as 1.234,50, in its plain spelling. Any other text is left as it is. */
    String plain(String written, Notation notation) throws BadRow {
        boolean usual = NumberSyntax.isPlain(written);
        String text = usual ? written : DecimalMark.unadorned(written);
        if (usual || NumberSyntax.isPlain(text)) {
            return NumberSyntax.mayBeGrouped(text) ? markOf(text, notation).plain(text) : text;
        } else if (DecimalMark.isAmbiguous(text)) {
            return markOf(text, notation).plain(text);
        }
        return DecimalMark.POINT.fits(text)
                ? DecimalMark.POINT.plain(text)
                : DecimalMark.COMMA.fits(text) ? DecimalMark.COMMA.plain(text) : written;
    }

    private DecimalMark markOf(String text, Notation notation) throws BadRow {
        if (namedMark != null) {
            return namedMark == '.' ? DecimalMark.POINT : DecimalMark.COMMA;
        }
        return notation.decimalMark(errors.column())
                .orElseThrow(() -> errors.ambiguous(
                        text,
                        "is ambiguous: its %s could start a fraction or group thousands, and the file's other numbers do not tell"
                                .formatted(text.indexOf('.') >= 0 ? "point" : "comma"),
                        "give its source or table decimal-mark: point to read %s, or decimal-mark: comma to read %s"
                                .formatted(DecimalMark.POINT.plain(text), DecimalMark.COMMA.plain(text))));
    }

    long toLong(String text) throws BadRow {
        if (NumberSyntax.isShortInteger(text)) {
            return Long.parseLong(text);
        }
        BigDecimal number = toDecimal(text);
        try {
            return number.longValueExact();
        } catch (ArithmeticException e) {
            String cause = number.stripTrailingZeros().scale() > 0 ? "has a fraction" : "is too large";
            throw errors.of(text, cause + " for a long", "declare the column as decimal");
        }
    }

    double toDouble(String text) throws BadRow {
        if (!NumberSyntax.isPlain(text)) {
            Double special = NumberSyntax.nonFinite(text);
            if (special == null) {
                throw errors.wrongType(text);
            }
            return special;
        }
        checkDigits(text);
        double number = Double.parseDouble(text);
        if (Double.isInfinite(number) || (number == 0 && toDecimal(text).signum() != 0)) {
            throw errors.of(text, "is beyond the range of a double", "declare the column as decimal");
        }
        return number;
    }

    BigDecimal toDecimal(String text) throws BadRow {
        if (!NumberSyntax.isPlain(text)) {
            throw errors.wrongType(text);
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

    /** Whether {@link #toDecimal} is sure to read the number's plain text as this very number. */
    boolean isWithinLimits(BigDecimal number) {
        return number.scale() >= 0
                && (long) number.precision() + number.scale() <= Math.min(limits.digits(), limits.exponent());
    }

    /** The same number, if its plain digits are few enough to print and to compute with. */
    BigDecimal checked(BigDecimal number) throws BadRow {
        if (Math.abs((long) number.precision() - number.scale() - 1) > limits.exponent()) {
            throw exponentTooLarge(number.toString());
        }
        return number;
    }

    private BadRow exponentTooLarge(String text) {
        return errors.of(
                text,
                "has an exponent beyond " + limits.exponent(),
                "raise " + RecordLimits.EXPONENT + " if that is meant");
    }

    private void checkDigits(String text) throws BadRow {
        if (text.length() > limits.digits()
                && text.chars().filter(Character::isDigit).count() > limits.digits()) {
            throw errors.of(
                    text,
                    "has more than " + limits.digits() + " digits",
                    "raise " + RecordLimits.DIGITS + " if that is meant");
        }
    }
}
