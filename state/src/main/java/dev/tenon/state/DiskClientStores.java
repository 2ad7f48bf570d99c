package dev.tenon.state;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Opens state on disk for a command that reads or amends it, whether or not its pipeline is running. */
public final class DiskClientStores implements Stores {
    private final Function<String, Path> roots;
    private final Clock clock;
    private final Map<String, StateFileClient> visits = new ConcurrentHashMap<>();

    private DiskClientStores(Function<String, Path> roots, Clock clock) {
        this.roots = roots;
        this.clock = clock;
    }

    /**
     * Opens the stores. {@code roots} maps a pipeline's name to the parent of its state folder. Nothing is created
     * there until a commit.
     */
    public static Stores open(Function<String, Path> roots, Clock clock) {
        return new DiskClientStores(roots, clock);
    }

    /** Whether the pipeline has stored anything in that folder. */
    public static boolean hasState(Path root, String pipelineName) {
        return new StateFolder(root, pipelineName).mayHaveState();
    }

    @Override
    public Store of(String pipelineName) {
        StateFileClient visit = visits.computeIfAbsent(
                pipelineName, name -> new StateFileClient(new StateFolder(roots.apply(name), name), clock));
        return new StoreCalls(visit::answer);
    }

    @Override
    public Map<String, Long> stateVersions(List<String> pipelineNames) {
        return pipelineNames.stream()
                .collect(Collectors.toMap(
                        name -> name, name -> of(name).head(0, 0).stateVersion()));
    }

    @Override
    public void check() {
        // A disk evicts nothing, and each call reports its own failure.
    }

    @Override
    public void close() {
        visits.values().forEach(StateFileClient::end);
    }
}
