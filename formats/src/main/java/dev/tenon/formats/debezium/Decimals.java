package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.Limits;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the decimals that Debezium writes by default: the unscaled number's bytes, in base64. */
record Decimals(Limits limits) {
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{2,}={0,2}");
    private static final Pattern VARIABLE_SCALE =
            Pattern.compile("\\{(?=.*\"scale\":(-?\\d{1,9})[,}])(?=.*\"value\":\"([^\"]*)\")[^,]*,[^,]*}");

    static boolean mayBeBase64(String text) {
        return text.length() % 4 == 0 && BASE64.matcher(text).matches();
    }

    BigDecimal of(String base64, int scale, ColumnReader column) throws BadRow {
        if (base64.length() > limits.digits() || Math.abs(scale) > limits.digits() + (long) limits.exponent()) {
            throw column.refuse(
                    base64,
                    "has more than " + limits.digits() + " digits",
                    "raise " + Limits.DIGITS + " if that is meant");
        }
        try {
            return new BigDecimal(new BigInteger(Base64.getDecoder().decode(base64)), scale);
        } catch (IllegalArgumentException e) {
            throw column.refuse(
                    base64,
                    "is not the base64 decimal that the schema names",
                    "set decimal.handling.mode=string in the connector");
        }
    }

    /** From the compact JSON of a struct of {@code scale} and {@code value}; null if it is another. */
    @Nullable
    BigDecimal ofStruct(String json, ColumnReader column) throws BadRow {
        Matcher parts = VARIABLE_SCALE.matcher(json);
        return parts.matches() ? of(parts.group(2), Integer.parseInt(parts.group(1)), column) : null;
    }
}
