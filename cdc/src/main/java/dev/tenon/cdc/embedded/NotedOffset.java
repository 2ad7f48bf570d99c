package dev.tenon.cdc.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Tells Debezium, which makes it by name, where to start. It only remembers later offsets, which were committed with
 * their changes before Debezium heard of them, and which it reads back to confirm them to the database.
 */
public final class NotedOffset implements OffsetBackingStore {
    static final String SETTING = "offset.storage.tenon.start";

    private volatile String offset = "";

    @Override
    public void configure(WorkerConfig config) {
        offset = String.valueOf(config.originals().getOrDefault(SETTING, ""));
    }

    /** A connector has one partition. */
    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> partitions) {
        Map<ByteBuffer, ByteBuffer> offsets = new HashMap<>();
        if (!offset.isEmpty()) {
            partitions.forEach(partition -> offsets.put(partition, ByteBuffer.wrap(offset.getBytes(UTF_8))));
        }
        return CompletableFuture.completedFuture(offsets);
    }

    @Override
    public Future<Void> set(Map<ByteBuffer, ByteBuffer> offsets, @Nullable Callback<Void> callback) {
        offsets.values()
                .forEach(bytes -> offset = UTF_8.decode(bytes.duplicate()).toString());
        if (callback != null) {
            callback.onCompletion(null, null);
        }
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connector) {
        return Set.of();
    }

    @Override
    public void start() {}

    @Override
    public void stop() {}
}
