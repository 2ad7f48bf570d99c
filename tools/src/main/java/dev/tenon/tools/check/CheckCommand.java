package dev.tenon.tools.check;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.connector.Check;
import dev.tenon.tools.cli.Errors;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Secrets;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code tenon check} command, which runs each of a pipeline's {@link Checks} and prints the outcome. */
@RegisterForReflection
@Command(
        header = "Tries every connection and file of a pipeline, and says how to fix what is not set up.",
        description = "It changes nothing. The exit status is 1 if there is a problem.",
        footer = "  tenon check paid-orders.yaml --redis redis://localhost:6379")
public final class CheckCommand implements Subcommand {
    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Mixin
    RedisOption redis = new RedisOption();

    @Override
    public void run(Terminal terminal) {
        Pipeline pipeline = PipelineFiles.load(file, terminal);
        terminal.print("ok      " + file + "\n");
        int count = 0;
        for (Check check : Checks.of(pipeline, redis.storedIfAny(terminal, pipeline.name(), file), terminal::warn)) {
            List<String> problems = problemsOf(check);
            terminal.print(Secrets.mask((problems.isEmpty() ? "ok      " : "FAILED  ") + check.subject() + "\n"));
            problems.forEach(problem -> terminal.print(Secrets.mask(problem).indent(8)));
            count += problems.size();
        }
        if (count > 0) {
            throw Failure.failed("%s has %d %s".formatted(pipeline.name(), count, count == 1 ? "problem" : "problems"));
        }
    }

    /** Runs a check, and turns an exception into a problem so that the other checks still run. */
    private static List<String> problemsOf(Check check) {
        try {
            return check.attempt().get();
        } catch (RuntimeException thrown) {
            return List.of(Errors.describe(thrown));
        }
    }
}
