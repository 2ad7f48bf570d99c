package dev.tenon.tools.operate;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.EphemeralOption;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.ReplicasOption;
import dev.tenon.tools.wiring.StateLocation;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code tenon create} command, which creates a pipeline's empty state for a deployment. */
@RegisterForReflection
@Command(
        header = "Creates a pipeline's empty state, for a deployment.",
        description =
                "A deployment's processes create none, so that they stop if it is lost. State that exists is left as it is.",
        footer = "  tenon create paid-orders.yaml --redis redis://localhost:6379")
public final class CreateCommand implements Subcommand {
    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Mixin
    RedisOption redis = new RedisOption();

    @Mixin
    ReplicasOption replicas = new ReplicasOption();

    @Mixin
    EphemeralOption ephemeral = new EphemeralOption();

    @Override
    public void run(Terminal terminal) {
        Pipeline pipeline = PipelineFiles.load(file, terminal);
        StateLocation state = replicas.applyTo(redis.toRun(terminal, Map.of(pipeline.name(), file), ephemeral, true));
        if (!state.isLasting()) {
            throw Failure.wrongCall(
                    "with no Redis, --ephemeral keeps no state to create: leave it out, or add --redis URL");
        }
        try (Stores stores = state.connect()) {
            stores.check();
            Store store = stores.of(pipeline.name());
            if (new StateAccess(store).isWhole()) {
                terminal.print("%s already has state in %s\n".formatted(pipeline.name(), state));
            } else {
                Engines.forReading(pipeline, store).open(Feed::from);
                terminal.print("created the state of %s in %s\n".formatted(pipeline.name(), state));
            }
        }
    }
}
