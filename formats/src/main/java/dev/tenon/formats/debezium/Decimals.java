package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.engine.decode.TypedRecord;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the decimals that Debezium writes by default: the unscaled number's bytes, in base64. */
record Decimals(RecordLimits limits) {
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{2,}={0,2}");
    private static final long MAX_SCALE = 999_999_999;

    static boolean mayBeBase64(String text) {
        return text.length() % 4 == 0 && BASE64.matcher(text).matches();
    }

    /** Reads a decimal from its unscaled bytes, given either raw or in base64. */
    BigDecimal of(Object unscaled, int scale, ColumnReader column) throws BadRow {
        int base64Chars = unscaled instanceof ByteBuffer bytes
                ? (bytes.remaining() + 2) / 3 * 4
                : JsonValues.text(unscaled).length();
        if (base64Chars > limits.digits() || Math.abs(scale) > limits.digits() + (long) limits.exponent()) {
            throw column.refuse(
                    JsonValues.text(unscaled),
                    "has more than " + limits.digits() + " digits",
                    "raise " + RecordLimits.DIGITS + " if that is meant");
        }
        try {
            byte[] digits = unscaled instanceof ByteBuffer bytes
                    ? copyOf(bytes)
                    : Base64.getDecoder().decode(JsonValues.text(unscaled));
            return new BigDecimal(new BigInteger(digits), scale);
        } catch (IllegalArgumentException e) {
            throw column.refuse(
                    JsonValues.text(unscaled),
                    "is not the base64 decimal that the schema names",
                    "set decimal.handling.mode=string in the connector");
        }
    }

    private static byte[] copyOf(ByteBuffer bytes) {
        byte[] copy = new byte[bytes.remaining()];
        bytes.duplicate().get(copy);
        return copy;
    }

    /** Reads a decimal from a struct of {@code scale} and {@code value}, or returns null for any other value. */
    @Nullable
    BigDecimal ofStruct(Object nested, ColumnReader column) throws BadRow {
        if (!(nested instanceof TypedRecord struct) || struct.names().size() != 2) {
            return null;
        }
        Object unscaled = struct.get("value");
        return struct.get("scale") instanceof Long scale
                        && scale >= -MAX_SCALE
                        && scale <= MAX_SCALE
                        && (unscaled instanceof String || unscaled instanceof ByteBuffer)
                ? of(unscaled, scale.intValue(), column)
                : null;
    }
}
