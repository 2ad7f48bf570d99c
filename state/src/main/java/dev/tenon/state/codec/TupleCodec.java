package dev.tenon.state.codec;

import dev.tenon.core.operator.Key;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The stored form of a tuple or a key: its values, one after another. Whoever stores it knows where it ends. */
public final class TupleCodec {
    private TupleCodec() {}

    public static byte[] encode(List<@Nullable Object> values) {
        ByteWriter out = new ByteWriter(48);
        for (Object value : values) {
            ValueCodec.write(out, value, Times.BEGINNING);
        }
        return out.toArray();
    }

    public static ByteWriter write(ByteWriter out, Key key) {
        for (int i = 0; i < key.size(); i++) {
            ValueCodec.write(out, key.value(i), Times.BEGINNING);
        }
        return out;
    }

    /** Reads all the values from a position to the end. */
    public static List<@Nullable Object> decode(byte[] bytes, int from) {
        ByteReader in = new ByteReader(bytes);
        in.seek(from);
        List<@Nullable Object> values = new ArrayList<>();
        while (in.hasMore()) {
            values.add(readValue(in));
        }
        return Collections.unmodifiableList(values);
    }

    public static @Nullable Object readValue(ByteReader in) {
        return ValueCodec.read(in, Times.BEGINNING);
    }
}
