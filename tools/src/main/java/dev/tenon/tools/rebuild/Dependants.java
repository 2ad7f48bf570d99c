package dev.tenon.tools.rebuild;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.sql.LoopCheck;
import dev.tenon.sql.PipelineError;
import dev.tenon.sql.PipelineFile;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the pipelines downstream of a pipeline, directly or not, among the files in its folder. */
final class Dependants {
    private Dependants() {}

    /** Returns each one's name and file, in the order in which to refresh them. */
    static List<String> of(Pipeline pipeline, Path file, Terminal terminal) throws IOException {
        Map<Pipeline, Path> others = new LinkedHashMap<>();
        try (Stream<Path> beside = Files.list(file.toAbsolutePath().resolveSibling(""))) {
            for (Path other : beside.filter(
                            path -> path.toString().matches("(?is).*\\.ya?ml") && Files.isRegularFile(path))
                    .sorted()
                    .toList()) {
                try {
                    others.put(PipelineFile.load(other, terminal.environment(), Connectors.kinds(), null), other);
                } catch (PipelineError noPipelineHere) {
                    // Skip other YAML, such as a manifest or a pipeline whose variables are not set.
                }
            }
        }
        List<Pipeline> found = new ArrayList<>(List.of(pipeline));
        for (int next = 0; next < found.size(); next++) {
            Pipeline writer = found.get(next);
            for (Pipeline other : others.keySet()) {
                if (found.stream().noneMatch(known -> known.name().equals(other.name()))
                        && other.feeds().stream()
                                .anyMatch(feed -> writer.resultSinks()
                                        .anyMatch(to -> LoopCheck.reads(writer, feed.from(), to)))) {
                    found.add(other);
                }
            }
        }
        return found.stream()
                .skip(1)
                .map(other -> "%s (%s)"
                        .formatted(
                                other.name(), requireNonNull(others.get(other)).getFileName()))
                .toList();
    }
}
