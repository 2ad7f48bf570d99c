package dev.tenon.state;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** State on disk, for the one process that runs its pipelines. Other commands use {@link DiskClientStores}. */
public final class DiskStores implements Stores {
    static final int MAX_CACHE_MEGABYTES = 16;
    static final long WAIT_MICROS = 10_000_000;
    static final long PAUSE_MICROS = 20_000;

    private final Map<String, StateFileOwner> states = new HashMap<>();

    private DiskStores() {}

    /**
     * Locks the state of each pipeline, and creates its folder if there is none.
     *
     * @param roots for each pipeline's name, the parent of its state folder
     * @throws Refusal with {@link Refusal.Reason#BUSY} if another process holds one of them
     */
    public static Stores open(Map<String, Path> roots, Clock clock) {
        long share = (Runtime.getRuntime().maxMemory() >> 20) / 8 / Math.max(1, roots.size());
        int cacheMegabytes = (int) Math.max(1, Math.min(MAX_CACHE_MEGABYTES, share));
        DiskStores stores = new DiskStores();
        try {
            roots.forEach((name, root) -> {
                StateFolder folder = new StateFolder(root, name);
                stores.states.put(name, new StateFileOwner(folder, lock(folder), cacheMegabytes, clock));
            });
        } catch (RuntimeException failure) {
            stores.close();
            throw failure;
        }
        return stores;
    }

    private static StateLock lock(StateFolder folder) {
        try {
            return requireNonNull(StateLock.open(folder, lock -> take(lock, folder)));
        } catch (IOException failure) {
            throw folder.unusable(failure);
        }
    }

    private static boolean take(StateLock lock, StateFolder folder) throws IOException {
        if (!lock.tryToRun()) {
            String runner = lock.runner().map(id -> " (" + id + ")").orElse("");
            throw new Refusal(
                    Refusal.Reason.BUSY,
                    "%s is already running in another process%s, which has its state in %s\n  stop that one, or give this one a state of its own with --state DIR\n  for replicas that share their state, use --redis URL"
                            .formatted(folder.pipeline(), runner, folder.root()));
        }
        for (long waited = 0; !lock.tryToUseFile(); waited += PAUSE_MICROS) {
            if (waited >= WAIT_MICROS) {
                throw new Refusal(
                        Refusal.Reason.BUSY,
                        "another command, such as tenon refresh, is at work on the state of %s in %s: wait for it to end"
                                .formatted(folder.pipeline(), folder.root()));
            }
            Clock.SYSTEM.sleep(PAUSE_MICROS);
        }
        return true;
    }

    @Override
    public Store of(String pipelineName) {
        return new StoreCalls(requireNonNull(states.get(pipelineName), pipelineName)::answer);
    }

    @Override
    public void check() {
        states.values().forEach(StateFileOwner::check);
    }

    @Override
    public void close() {
        states.values().forEach(StateFileOwner::close);
    }
}
