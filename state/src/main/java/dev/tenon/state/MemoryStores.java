package dev.tenon.state;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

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
    public Map<String, Long> stateVersions(List<String> pipelineNames) {
        return pipelineNames.stream()
                .collect(Collectors.toMap(
                        name -> name, name -> of(name).head(0, 0).stateVersion()));
    }

    @Override
    public void check() {
        // Memory is always in reach, and evicts nothing.
    }

    @Override
    public void close() {
        stores.clear();
    }
}
