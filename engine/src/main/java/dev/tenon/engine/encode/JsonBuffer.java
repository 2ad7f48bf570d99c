package dev.tenon.engine.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.join.value.Timestamps;
import java.util.Arrays;
import java.util.HexFormat;

/** A growing buffer of UTF-8 JSON text. Not thread-safe. */
final class JsonBuffer {
    private static final int LONGEST_LONG = 20;
    private static final int LONGEST_ESCAPE = 6;
    private static final int CHUNK_CHARS = 1024;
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
        if (value == Long.MIN_VALUE) {
            return raw(Long.toString(value));
        }
        reserve(LONGEST_LONG);
        if (value < 0) {
            bytes[size++] = '-';
        }
        long rest = Math.abs(value);
        int digits = 1;
        for (long power = 10; digits < 19 && rest >= power; power *= 10) {
            digits++;
        }
        for (int at = size + digits - 1; at >= size; at--) {
            bytes[at] = (byte) ('0' + rest % 10);
            rest /= 10;
        }
        size += digits;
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
        int next = 0;
        while (next < text.length()) {
            int end = Math.min(text.length(), next + CHUNK_CHARS);
            reserve((end - next) * LONGEST_ESCAPE);
            while (next < end) {
                char c = text.charAt(next);
                if (c >= ' ' && c < 0x80 && c != '"' && c != '\\') {
                    bytes[size++] = (byte) c;
                    next++;
                } else {
                    int codePoint = text.codePointAt(next);
                    special(codePoint);
                    next += Character.charCount(codePoint);
                }
            }
        }
        return raw('"');
    }

    private void special(int codePoint) {
        int letter = "\"\\\n\r\t".indexOf(codePoint);
        if (letter >= 0) {
            bytes[size++] = '\\';
            bytes[size++] = (byte) "\"\\nrt".charAt(letter);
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
