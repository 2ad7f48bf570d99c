package dev.tenon.tools.wiring;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A command's argument that is a pipeline file, or only a pipeline's name.
 *
 * @param pipeline empty for a name
 */
public record NamedPipeline(String name, Optional<Pipeline> pipeline) {
    public static NamedPipeline of(String argument, Terminal terminal) {
        if (argument.matches("[a-z][a-z0-9-]*") && !Files.isRegularFile(Path.of(argument))) {
            return new NamedPipeline(argument, Optional.empty());
        }
        Pipeline pipeline = PipelineFiles.load(Path.of(argument), terminal);
        return new NamedPipeline(pipeline.name(), Optional.of(pipeline));
    }

    public Failure hasNoStateIn(StateLocation state) {
        return Failure.failed("%s has no state in %s: check the name, and --redis or --state".formatted(name, state));
    }
}
