package dev.tenon.state;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Opens state on disk for a command that reads or amends it, whether or not its pipeline is running. */
public final class DiskClientStores implements Stores {
    private final Function<String, Path> roots;
    private final Clock clock;
    private final Map<String, StateFileClient> clients = new ConcurrentHashMap<>();

    private DiskClientStores(Function<String, Path> roots, Clock clock) {
        this.roots = roots;
        this.clock = clock;
    }

    /** Opens the stores. {@code roots} gives the parent of each state folder, which only a commit creates. */
    public static Stores open(Function<String, Path> roots, Clock clock) {
        return new DiskClientStores(roots, clock);
    }

    /** Whether the pipeline has stored anything in that folder. */
    public static boolean hasState(Path root, String pipelineName) {
        return new StateFolder(root, pipelineName).mayHaveState();
    }

    @Override
    public Store of(String pipelineName) {
        StateFolder folder = new StateFolder(roots.apply(pipelineName), pipelineName);
        return new StoreCalls(
                clients.computeIfAbsent(pipelineName, name -> new StateFileClient(folder, clock))::answer);
    }

    @Override
    public void close() {
        clients.values().forEach(StateFileClient::end);
    }
}
