package dev.tenon.tools.wiring;

import dev.tenon.state.Clock;
import dev.tenon.state.DiskClientStores;
import dev.tenon.state.DiskStores;
import dev.tenon.state.Stores;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The folders that hold the state of a command's pipelines when there is no Redis.
 *
 * @param files each pipeline's file by its name, or just the name if no file was given
 * @param given the folder of {@code --state}
 * @param runs whether the command runs the pipelines, and so needs exclusive access to their state
 */
record StateFolders(Map<String, Path> files, @Nullable Path given, boolean runs) {
    Stores open() {
        if (!runs) {
            return DiskClientStores.open(this::rootOf, Clock.SYSTEM);
        }
        Map<String, Path> roots = new LinkedHashMap<>();
        files.keySet().forEach(name -> roots.put(name, rootOf(name)));
        return DiskStores.open(roots, Clock.SYSTEM);
    }

    /** Whether one of the pipelines has ever been started here. */
    boolean wereUsed() {
        return files.keySet().stream()
                .anyMatch(name -> Files.isDirectory(rootOf(name).resolve(name)));
    }

    boolean haveState() {
        return files.keySet().stream().anyMatch(name -> DiskClientStores.hasState(rootOf(name), name));
    }

    /** Returns a pipeline's state folder. A name that has no file, such as a rehearsal's, uses the first pipeline's. */
    private Path rootOf(String name) {
        Path file = files.getOrDefault(name, files.values().iterator().next());
        return given != null ? given : file.resolveSibling(".tenon").resolve("state");
    }

    @Override
    public String toString() {
        return files.keySet().stream()
                .map(name -> rootOf(name).toString())
                .distinct()
                .collect(Collectors.joining(", "));
    }
}
