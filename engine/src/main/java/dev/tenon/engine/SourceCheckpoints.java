package dev.tenon.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The positions that readers commit under their leases, as text. They are one stored map, whose fields are
 * {@code LEASE/KEY}.
 */
public final class SourceCheckpoints {
    private static final String MAP = "notes";

    private SourceCheckpoints() {}

    /**
     * Reads each lease's checkpoints, keyed by the lease's name. It needs no pipeline, so it also works on state that
     * no longer fits its pipeline.
     */
    public static Map<String, Map<String, String>> of(Store store) {
        return new StateAccess(store).read(SourceCheckpoints::read).orElse(Map.of());
    }

    public static Map<String, String> of(Store store, String lease) {
        return of(store).getOrDefault(lease, Map.of());
    }

    public static Map<String, Map<String, String>> read(Transaction transaction) {
        List<byte[]> fields = new ArrayList<>();
        transaction.request(
                new Store.Read(MAP, List.of()), all -> all.forEach(field -> fields.add(requireNonNull(field))));
        transaction.fetch();
        Map<String, Map<String, String>> checkpoint = new TreeMap<>();
        for (byte[] field : fields) {
            String name = new String(field, UTF_8);
            int slash = name.lastIndexOf('/');
            transaction.request(
                    new Store.Read(MAP, List.of(field)),
                    values -> checkpoint
                            .computeIfAbsent(name.substring(0, slash), unused -> new TreeMap<>())
                            .put(name.substring(slash + 1), new String(requireNonNull(values.get(0)), UTF_8)));
        }
        transaction.fetch();
        return checkpoint;
    }

    public static void write(Transaction transaction, String lease, Map<String, String> checkpoint) {
        List<byte[]> fieldsAndValues = new ArrayList<>();
        checkpoint.forEach((key, text) -> {
            fieldsAndValues.add((lease + "/" + key).getBytes(UTF_8));
            fieldsAndValues.add(text.getBytes(UTF_8));
        });
        if (!checkpoint.isEmpty()) {
            transaction.write(new Store.Put(MAP, fieldsAndValues));
        }
    }
}
