package dev.tenon.tools.inspect;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.sql.explain.Explain;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.PipelineFiles;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code tenon explain} command, which prints a pipeline's plan and can estimate the size of its state. */
@RegisterForReflection
@Command(
        header = "Checks a pipeline file; prints its plan, and how long each side is kept.",
        footer = {"  tenon explain paid-orders.yaml", "  tenon explain paid-orders.yaml --rate orders=5000/s"})
public final class ExplainCommand implements Subcommand {
    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Mixin
    SizingOptions sizing = new SizingOptions();

    @Override
    public void run(Terminal terminal) {
        Pipeline pipeline = PipelineFiles.load(file, terminal);
        terminal.print(Explain.of(pipeline).stripTrailing() + "\n" + sizing.describe(pipeline));
    }
}
