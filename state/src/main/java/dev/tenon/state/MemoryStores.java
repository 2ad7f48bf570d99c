package dev.tenon.state;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** State that lives and dies with the process. */
public final class MemoryStores implements Stores {
    private final Clock clock;
    private final Map<String, Store> stores = new ConcurrentHashMap<>();

    public MemoryStores(Clock clock) {
        this.clock = clock;
    }

    @Override
    public Store of(String pipelineName) {
        return stores.computeIfAbsent(pipelineName, unused -> new LocalStore(new MemoryMaps(), clock));
    }

    @Override
    public void close() {
        stores.clear();
    }
}
