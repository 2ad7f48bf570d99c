package dev.tenon.functions.inspect;

import dev.tenon.functions.cli.Subcommand;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.PipelineFiles;
import dev.tenon.sql.explain.Explain;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code tenon explain}. */
@RegisterForReflection
@Command(
        header = "Checks a pipeline file; prints its plan, and how long each side is kept.",
        footer = "  tenon explain paid-orders.yaml")
public final class ExplainCommand implements Subcommand {
    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Override
    public void run(Terminal terminal) {
        terminal.print(Explain.of(PipelineFiles.load(file, terminal)).stripTrailing() + "\n");
    }
}
