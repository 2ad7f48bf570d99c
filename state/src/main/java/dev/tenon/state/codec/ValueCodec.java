package dev.tenon.state.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A stored value: one tag byte that says what it is, then as few bytes as it needs. */
public final class ValueCodec {
    private static final int NULL = 0;
    private static final int FALSE = 1;
    private static final int TRUE = 2;
    private static final int OWN_TIME = 3;
    private static final int LONG = 4;
    private static final int DOUBLE = 5;
    private static final int WIDE_DECIMAL = 6;
    private static final int LONG_TEXT = 7;
    private static final int UNAVAILABLE = 8;

    /** This tag is not a value. It is followed by a trace, and then by a row's values. */
    static final int TRACE = 9;
    /** An array or a struct: a count, and then that many values. */
    private static final int LIST = 16;

    /** A count, and then that many keys, each followed by its value. */
    private static final int MAP = 17;

    /** The base tag of a small decimal. Its scale, from 0 to 31, is added. */
    private static final int DECIMAL = 32;
    /** The base tag of a short text. Its length in bytes, from 0 to 191, is added. */
    private static final int TEXT = 64;

    private ValueCodec() {}

    /** Writes a value. One that equals {@code ownTime}, which is stored beside it, takes only a tag. */
    public static void write(ByteWriter out, @Nullable Object value, long ownTime) {
        if (value instanceof String text) {
            byte[] bytes = text.getBytes(UTF_8);
            if (TEXT + bytes.length <= 0xFF) {
                out.oneByte(TEXT + bytes.length).raw(bytes, 0, bytes.length);
            } else {
                out.oneByte(LONG_TEXT).sized(bytes);
            }
        } else if (value instanceof Long number) {
            if (number == ownTime) {
                out.oneByte(OWN_TIME);
            } else {
                out.oneByte(LONG).signed(number);
            }
        } else if (value instanceof BigDecimal decimal) {
            int scale = decimal.scale();
            if (scale >= 0 && DECIMAL + scale < TEXT && decimal.precision() <= 18) {
                out.oneByte(DECIMAL + scale)
                        .signed(decimal.scaleByPowerOfTen(scale).longValue());
            } else {
                out.oneByte(WIDE_DECIMAL)
                        .signed(scale)
                        .sized(decimal.unscaledValue().toByteArray());
            }
        } else if (value instanceof Double number) {
            out.oneByte(DOUBLE).eightBytes(Double.doubleToLongBits(number));
        } else if (value instanceof Boolean truth) {
            out.oneByte(truth ? TRUE : FALSE);
        } else if (value == null) {
            out.oneByte(NULL);
        } else if (value == TableChange.Unavailable.VALUE) {
            out.oneByte(UNAVAILABLE);
        } else if (value instanceof List<?> parts) {
            out.oneByte(LIST).unsigned(parts.size());
            parts.forEach(part -> write(out, part, ownTime));
        } else if (value instanceof Map<?, ?> entries) {
            out.oneByte(MAP).unsigned(entries.size());
            entries.forEach((key, each) -> write(out.text((String) key), each, ownTime));
        } else {
            throw new IllegalArgumentException("not a value: " + value.getClass());
        }
    }

    public static @Nullable Object read(ByteReader in, long ownTime) {
        int tag = in.oneByte();
        if (tag >= TEXT) {
            return in.text(tag - TEXT);
        }
        if (tag >= DECIMAL) {
            return BigDecimal.valueOf(in.signed(), tag - DECIMAL);
        }
        return switch (tag) {
            case NULL -> null;
            case FALSE -> false;
            case TRUE -> true;
            case OWN_TIME -> Long.valueOf(ownTime);
            case LONG -> Long.valueOf(in.signed());
            case DOUBLE -> Double.valueOf(Double.longBitsToDouble(in.eightBytes()));
            case WIDE_DECIMAL -> {
                int scale = (int) in.signed();
                yield new BigDecimal(new BigInteger(in.sized()), scale);
            }
            case LONG_TEXT -> in.text();
            case LIST -> {
                @Nullable Object[] parts = new Object[(int) in.unsigned()];
                Arrays.setAll(parts, position -> read(in, ownTime));
                yield Values.list(Arrays.asList(parts));
            }
            case MAP -> {
                Map<String, @Nullable Object> entries = new HashMap<>();
                for (long left = in.unsigned(); left > 0; left--) {
                    entries.put(in.text(), read(in, ownTime));
                }
                yield Values.map(entries);
            }
            case UNAVAILABLE -> TableChange.Unavailable.VALUE;
            default -> throw new IllegalStateException("unknown value tag " + tag);
        };
    }
}
