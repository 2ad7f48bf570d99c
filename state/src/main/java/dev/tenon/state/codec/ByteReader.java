package dev.tenon.state.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Trace;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what a {@link ByteWriter} wrote. */
public final class ByteReader {
    private final byte[] bytes;
    private int position;

    public ByteReader(byte[] bytes) {
        this.bytes = bytes;
    }

    public int position() {
        return position;
    }

    public void seek(int newPosition) {
        position = newPosition;
    }

    public boolean hasMore() {
        return position < bytes.length;
    }

    public int oneByte() {
        return bytes[position++] & 0xFF;
    }

    public int peek() {
        return bytes[position] & 0xFF;
    }

    public boolean skipIf(int value) {
        boolean found = (bytes[position] & 0xFF) == value;
        position += found ? 1 : 0;
        return found;
    }

    public boolean flag() {
        return oneByte() != 0;
    }

    public long eightBytes() {
        long value = (long) ByteWriter.LONGS.get(bytes, position);
        position += 8;
        return value;
    }

    public long unsigned() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[position++];
            value |= (long) (next & 0x7F) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    public int count() {
        return Math.toIntExact(unsigned());
    }

    public long signed() {
        long folded = unsigned();
        return (folded >>> 1) ^ -(folded & 1);
    }

    public long time() {
        int tag = oneByte();
        return tag == 0 ? Times.BEGINNING : tag == 2 ? Times.END : signed();
    }

    public byte[] raw(int length) {
        Objects.checkFromIndexSize(position, length, bytes.length);
        position += length;
        return Arrays.copyOfRange(bytes, position - length, position);
    }

    public byte[] sized() {
        return raw(count());
    }

    public String text() {
        return text(count());
    }

    public String text(int length) {
        position += length;
        return new String(bytes, position - length, length, UTF_8);
    }

    public <T> List<T> each(Supplier<T> readItem) {
        List<T> items = new ArrayList<>();
        for (int left = count(); left > 0; left--) {
            items.add(readItem.get());
        }
        return items;
    }

    /** Adds the named entries to a map, and returns it. */
    public <V> Map<String, V> named(Map<String, V> into, Supplier<V> readValue) {
        for (int left = count(); left > 0; left--) {
            into.put(text(), readValue.get());
        }
        return into;
    }

    public <T> @Nullable T optional(Supplier<T> readValue) {
        return flag() ? readValue.get() : null;
    }

    public Trace trace() {
        return new Trace(eightBytes(), eightBytes(), eightBytes(), oneByte());
    }
}
