package dev.tenon.engine.measure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.engine.kept.Transaction;
import dev.tenon.engine.store.Store;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A fixed number of fields of one stored map, which commits overwrite without reading them. So a ring costs the header
 * nothing, and a replica no round trip.
 */
record Ring(String name, int size) {
    private static final String MAP = "samples";

    /** Each value goes to the place that its number comes to, counted round the ring. */
    void write(Transaction transaction, Map<Long, byte[]> values) {
        List<byte[]> fieldsAndValues = new ArrayList<>();
        values.forEach((number, value) -> Collections.addAll(fieldsAndValues, field(number % size), value));
        if (!values.isEmpty()) {
            transaction.write(new Store.Put(MAP, fieldsAndValues));
        }
    }

    /** For each ring, what it holds, in no order. Commits go on meanwhile. */
    static Map<Ring, List<byte[]>> read(Store store, List<Ring> rings) {
        List<Store.Read> reads = rings.stream()
                .map(ring -> new Store.Read(
                        MAP,
                        LongStream.range(0, ring.size).mapToObj(ring::field).toList()))
                .toList();
        List<List<byte @Nullable []>> values = requireNonNull(store.load(Store.ANY_STAMP, reads));
        Map<Ring, List<byte[]>> held = new HashMap<>();
        for (int i = 0; i < rings.size(); i++) {
            held.put(
                    rings.get(i),
                    values.get(i).stream().filter(Objects::nonNull).toList());
        }
        return held;
    }

    private byte[] field(long place) {
        return (name + place).getBytes(UTF_8);
    }
}
