package dev.tenon.tools.wiring;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.tools.cli.Failure;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** {@code --input}, for every command that reads feeds. */
@RegisterForReflection
public final class InputOption {
    @Option(
            names = "--input",
            paramLabel = "NAME=FILE",
            description = "Reads a source or table from this file, in place of its from; - is standard input.")
    List<String> inputs = new ArrayList<>();

    /** Returns the pipeline's feeds, with the option applied to their {@code from}. A feed that has none is left out. */
    public Sources sources(Pipeline pipeline) {
        Map<String, From> origins = new LinkedHashMap<>();
        for (String input : inputs) {
            String[] parts = input.split("=", 2);
            if (parts.length < 2 || parts[1].isEmpty()) {
                throw Failure.wrongCall("--input %s is not NAME=FILE: write, for example, --input %s=FILE"
                        .formatted(input, pipeline.feeds().get(0).name()));
            }
            String name = feedCalled(parts[0], pipeline).name();
            if (origins.put(name, new From.File(atHome(parts[1]))) != null) {
                throw Failure.wrongCall("--input names %s twice: give it one file, or pipe several to --input %s=-"
                        .formatted(name, name));
            }
        }
        return Sources.of(pipeline, feed -> origins.getOrDefault(feed.name(), feed.from()));
    }

    public boolean isGiven() {
        return !inputs.isEmpty();
    }

    /** Expands a leading tilde, which shells other than bash leave alone in {@code NAME=~/FILE}. */
    private static String atHome(String path) {
        return path.startsWith("~/") ? System.getProperty("user.home") + path.substring(1) : path;
    }

    private static Feed feedCalled(String name, Pipeline pipeline) {
        String names = pipeline.feeds().stream().map(Feed::name).collect(Collectors.joining(", "));
        return pipeline.feed(name)
                .or(() -> pipeline.feeds().stream()
                        .filter(feed -> feed.name().equalsIgnoreCase(name))
                        .findFirst())
                .orElseThrow(() -> Failure.wrongCall(
                        "--input: %s has no source or table %s; it has %s".formatted(pipeline.name(), name, names)));
    }
}
