package dev.tenon.state.keyed;

import dev.tenon.state.codec.ByteWriter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The name of a field of a stored map, as a key for maps in the heap. */
final class Field implements Comparable<Field> {
    final byte[] bytes;
    private final int hash;

    Field(byte[] bytes) {
        this.bytes = bytes;
        int mixed = 0;
        for (byte each : bytes) {
            // Arrays.hashCode multiplies by 31, under which many short binary names collide.
            mixed = (mixed ^ each) * 0x01000193;
        }
        this.hash = mixed;
    }

    static Field numbered(char prefix, long number) {
        return new Field(new ByteWriter(11).oneByte(prefix).unsigned(number).toArray());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Field field && Arrays.equals(bytes, field.bytes);
    }

    @Override
    public int hashCode() {
        return hash;
    }

    /** Lets a hash map stay fast when many keys have one hash. */
    @Override
    public int compareTo(Field other) {
        return Arrays.compare(bytes, other.bytes);
    }
}
