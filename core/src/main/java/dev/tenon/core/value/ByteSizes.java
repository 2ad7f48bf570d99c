package dev.tenon.core.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Amounts of bytes, as people write them. A unit is 1,024 of the one before, however it is spelt. */
public final class ByteSizes {
    private static final String UNITS = "kmgt";
    private static final Pattern SIZE = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?) ?(?:([kmgt])i?)?b?");

    private ByteSizes() {}

    /** Empty unless the text is a size above zero. */
    public static OptionalLong parse(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (size.matches()) {
            int shift = size.group(2) == null ? 0 : 10 * (UNITS.indexOf(size.group(2)) + 1);
            BigInteger bytes = new BigDecimal(size.group(1))
                    .multiply(BigDecimal.valueOf(1L << shift))
                    .toBigInteger();
            if (bytes.signum() > 0 && bytes.bitLength() < Long.SIZE) {
                return OptionalLong.of(bytes.longValue());
            }
        }
        return OptionalLong.empty();
    }

    public static String format(long bytes) {
        int unit = Math.min(UNITS.length(), (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        if (unit == 0) {
            return bytes + " bytes";
        }
        BigDecimal amount =
                BigDecimal.valueOf(bytes).divide(BigDecimal.valueOf(1L << (10 * unit)), 1, RoundingMode.HALF_UP);
        return amount.stripTrailingZeros().toPlainString() + " " + Character.toUpperCase(UNITS.charAt(unit - 1)) + "B";
    }
}
