package dev.tenon.engine.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.join.value.Timestamps;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HexFormat;

/** A growing buffer of UTF-8 JSON text. Not thread-safe. */
final class JsonBuffer {
    private static final int LONG_DIGITS = 19;
    private static final HexFormat HEX = HexFormat.of();

    private byte[] bytes = new byte[256];
    private int size;

    /** What has been written; the buffer is then empty. */
    byte[] take() {
        byte[] written = Arrays.copyOf(bytes, size);
        size = 0;
        return written;
    }

    JsonBuffer raw(char ascii) {
        reserve(1);
        bytes[size++] = (byte) ascii;
        return this;
    }

    JsonBuffer raw(byte[] json) {
        reserve(json.length);
        System.arraycopy(json, 0, bytes, size, json.length);
        size += json.length;
        return this;
    }

    JsonBuffer raw(String json) {
        return raw(json.getBytes(UTF_8));
    }

    JsonBuffer number(long value) {
        return value == Long.MIN_VALUE ? raw(Long.toString(value)) : scaled(value, 0);
    }

    /** The exact digits, with no exponent. */
    JsonBuffer decimal(BigDecimal value) {
        int scale = value.scale();
        if (scale < 0 || scale >= LONG_DIGITS || value.precision() >= LONG_DIGITS) {
            return raw(value.toPlainString());
        }
        return scaled(value.scaleByPowerOfTen(scale).longValue(), scale);
    }

    private JsonBuffer scaled(long unscaled, int scale) {
        reserve(LONG_DIGITS + 2);
        if (unscaled < 0) {
            bytes[size++] = '-';
        }
        long rest = Math.abs(unscaled);
        int digits = 1;
        for (long power = 10; digits < LONG_DIGITS && rest >= power; power *= 10) {
            digits++;
        }
        int start = size;
        size += scale == 0 ? digits : Math.max(digits, scale + 1) + 1;
        int point = scale == 0 ? size : size - scale - 1;
        byte[] out = bytes;
        for (int at = size - 1; at >= start; at--) {
            if (at == point) {
                out[at] = '.';
            } else {
                long tens = rest / 10;
                out[at] = (byte) ('0' + (rest - tens * 10));
                rest = tens;
            }
        }
        return this;
    }

    JsonBuffer timestamp(long micros) {
        raw('"').reserve(Timestamps.MAX_PRINTED_BYTES);
        size = Timestamps.print(micros, bytes, size);
        return raw('"');
    }

    JsonBuffer date(long days) {
        raw('"').reserve(Timestamps.MAX_PRINTED_BYTES);
        size = Timestamps.printDate(days, bytes, size);
        return raw('"');
    }

    JsonBuffer string(String text) {
        raw('"');
        int next = copyPlain(text, 0);
        while (next < text.length()) {
            int codePoint = text.codePointAt(next);
            special(codePoint);
            next = copyPlain(text, next + Character.charCount(codePoint));
        }
        return raw('"');
    }

    /** Copies characters that stand for themselves in one byte, and returns the position of the first other one. */
    private int copyPlain(String text, int start) {
        reserve(text.length() - start);
        byte[] out = bytes;
        int shift = size - start;
        int next = start;
        for (; next < text.length(); next++) {
            char c = text.charAt(next);
            if (c < ' ' || c >= 0x80 || c == '"' || c == '\\') {
                break;
            }
            out[next + shift] = (byte) c;
        }
        size = next + shift;
        return next;
    }

    private void special(int codePoint) {
        int letter = "\"\\\n\r\t".indexOf(codePoint);
        if (letter >= 0) {
            raw('\\').raw("\"\\nrt".charAt(letter));
        } else if (codePoint < ' ' || (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE)) {
            raw("\\u" + HEX.toHexDigits((char) codePoint));
        } else {
            raw(Character.toString(codePoint));
        }
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(bytes.length * 2, size + more));
        }
    }
}
