package dev.tenon.state.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Trace;
import dev.tenon.core.time.Times;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Appends the primitives of the stored format to a growing array. */
public final class ByteWriter {
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private byte[] bytes;
    private int size;

    public ByteWriter(int capacity) {
        bytes = new byte[capacity];
    }

    /** Returns the name of a stored field that goes by a number. */
    public static byte[] field(long number) {
        return new ByteWriter(10).unsigned(number).toArray();
    }

    public int size() {
        return size;
    }

    /** The array being written to; only its first {@link #size} bytes count. */
    public byte[] array() {
        return bytes;
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    public ByteWriter clear() {
        size = 0;
        return this;
    }

    public ByteWriter oneByte(int value) {
        ensure(1);
        bytes[size++] = (byte) value;
        return this;
    }

    public ByteWriter flag(boolean value) {
        return oneByte(value ? 1 : 0);
    }

    public ByteWriter eightBytes(long value) {
        ensure(8);
        LONGS.set(bytes, size, value);
        size += 8;
        return this;
    }

    /** Writes a varint: seven bits in each byte, low bits first. */
    public ByteWriter unsigned(long value) {
        ensure(10);
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            bytes[size++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    /** Writes a zigzag varint, which is short for values near zero. */
    public ByteWriter signed(long value) {
        return unsigned((value << 1) ^ (value >> 63));
    }

    /** Writes a time. {@link Times#BEGINNING} and {@link Times#END} take one byte. */
    public ByteWriter time(long micros) {
        return micros == Times.BEGINNING
                ? oneByte(0)
                : micros == Times.END ? oneByte(2) : oneByte(1).signed(micros);
    }

    public ByteWriter raw(byte[] source, int from, int length) {
        ensure(length);
        System.arraycopy(source, from, bytes, size, length);
        size += length;
        return this;
    }

    /** Writes the length, and then the bytes. */
    public ByteWriter sized(byte[] source) {
        return unsigned(source.length).raw(source, 0, source.length);
    }

    public ByteWriter text(String value) {
        return sized(value.getBytes(UTF_8));
    }

    /** Writes the count, and then each item. */
    public <T> ByteWriter each(Collection<T> items, Consumer<T> writeItem) {
        unsigned(items.size());
        items.forEach(writeItem);
        return this;
    }

    /** Writes the count, and then each entry's name and value. */
    public <V> ByteWriter named(Map<String, V> entries, Consumer<V> writeValue) {
        return each(entries.entrySet(), entry -> {
            text(entry.getKey());
            writeValue.accept(entry.getValue());
        });
    }

    /** Writes whether there is a value, and then the value. */
    public <T> ByteWriter optional(@Nullable T value, Consumer<T> writeValue) {
        flag(value != null);
        if (value != null) {
            writeValue.accept(value);
        }
        return this;
    }

    public ByteWriter trace(Trace trace) {
        return eightBytes(trace.high())
                .eightBytes(trace.low())
                .eightBytes(trace.parent())
                .oneByte(trace.flags());
    }

    private void ensure(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
        }
    }
}
