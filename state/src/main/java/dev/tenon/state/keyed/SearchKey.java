package dev.tenon.state.keyed;

import dev.tenon.core.value.Values;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.TupleCodec;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A place in a {@link PageTree}. It compares itself with stored sort keys where they lie, so pages stay packed. */
sealed interface SearchKey {
    /** Compares this with the stored sort key in a range of a page's bytes. */
    int compareTo(byte[] page, int from, int to);

    /** A sort key that an entry can have. */
    sealed interface Storable extends SearchKey {
        byte[] encoded();
    }

    /** The places before and after all entries. */
    enum Edge implements SearchKey {
        FIRST,
        LAST;

        @Override
        public int compareTo(byte[] page, int from, int to) {
            return this == FIRST ? -1 : 1;
        }
    }

    /** A tuple, in the order of its values. A prefix comes first. */
    record Tuple(List<@Nullable Object> values) implements Storable {
        @Override
        public int compareTo(byte[] page, int from, int to) {
            ByteReader in = new ByteReader(page);
            in.seek(from);
            for (int i = 0; i < values.size(); i++) {
                int order = in.position() == to ? 1 : Values.compare(values.get(i), TupleCodec.readValue(in));
                if (order != 0) {
                    return order;
                }
            }
            return in.position() == to ? 0 : -1;
        }

        @Override
        public byte[] encoded() {
            return TupleCodec.encode(values);
        }
    }

    /** Bytes, in their unsigned order. */
    record Bytes(byte[] encoded) implements Storable {
        @Override
        public int compareTo(byte[] page, int from, int to) {
            return Arrays.compareUnsigned(encoded, 0, encoded.length, page, from, to);
        }
    }
}
