package dev.tenon.tools.operate;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.value.ByteSizes;
import dev.tenon.engine.pipeline.StateEraser;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.JsonOption;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.status.JsonObject;
import dev.tenon.tools.why.Phrases;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.StateLocation;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code tenon drop} command, which removes a pipeline's state and what it has made in outside systems. */
@RegisterForReflection
@Command(
        header = "Removes all that a pipeline has stored, and its replication slots.",
        description = "Stop the pipeline's replicas first. This cannot be undone.",
        footer = {
            "  tenon drop paid-orders.yaml --redis redis://localhost:6379 --dry-run",
            "  tenon drop paid-orders --redis redis://localhost:6379 --yes"
        })
public final class DropCommand implements Subcommand {
    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file, or the pipeline's name.")
    String target = "";

    @Mixin
    RedisOption redis = new RedisOption();

    @Option(names = "--yes", description = "Removes it.")
    boolean yes;

    @Option(names = "--dry-run", description = "Prints what would be removed, and removes nothing.")
    boolean dryRun;

    @Mixin
    JsonOption json = new JsonOption();

    @Override
    public void run(Terminal terminal) {
        PipelineFiles.Named named = PipelineFiles.named(target, terminal);
        Optional<Pipeline> pipeline = named.pipeline();
        String name = named.name();
        StateLocation state = redis.stored(terminal, named.name(), Path.of(target));
        try (Stores stores = state.connect()) {
            Store store = stores.of(name);
            StateEraser erasure =
                    new StateEraser(store, pipeline.map(Pipeline::shards).orElse(1));
            Optional<Store.OutboxSize> outbox = erasure.outbox();
            ExternalResources leftovers = new ExternalResources(named, store);
            boolean removes = yes && !dryRun;
            boolean hasAny = outbox.isPresent() || !leftovers.foundInDatabases().isEmpty();
            Optional<Long> rows = hasAny ? pipeline.flatMap(known -> keptRows(known, store)) : Optional.empty();
            long unsentBytes = outbox.map(Store.OutboxSize::bytes).orElse(0L);

            List<String> lines = new ArrayList<>(leftovers.planForGroups());
            lines.addAll(hasAny ? plan(name, state, rows, unsentBytes) : List.of(name + " has no state in " + state));
            lines.addAll(leftovers.planForDatabases());
            leftovers.warnOfTheRest(terminal);
            if (removes) {
                leftovers.removeGroups();
                if (hasAny) {
                    leftovers.removeFromDatabases();
                    lines.add("dropped " + name);
                }
                // Erase even if there is no header, because rows can outlive a header that was deleted by hand.
                erasure.erase();
            }
            JsonObject outcome = new JsonObject()
                    .put("pipeline", name)
                    .put("hasState", outbox.isPresent())
                    .put("rows", rows.orElse(null))
                    .put("unsentBytes", unsentBytes)
                    .put("consumerGroups", leftovers.groupNames())
                    .put("inDatabases", leftovers.foundInDatabases())
                    .put("dropped", removes);
            json.answer(terminal, lines, outcome);
            if (hasAny && !yes && !dryRun) {
                throw Failure.wrongCall("nothing was removed: add --yes to remove it");
            }
        }
    }

    private static List<String> plan(String name, StateLocation state, Optional<Long> rows, long unsentBytes) {
        return List.of(
                "drop removes the state of %s from %s:".formatted(name, state),
                rows.map(count -> "  " + Phrases.count(count, "buffered row")).orElse("  its buffered rows"),
                "  its watermark, its tables, the ids that it has seen, and its place in each file",
                "  %s of output that the sink has not taken".formatted(ByteSizes.format(unsentBytes)));
    }

    /** Counts the buffered rows. Empty if the state no longer fits the pipeline, a common reason to drop it. */
    private static Optional<Long> keptRows(Pipeline pipeline, Store store) {
        try {
            return Optional.of(Engines.forReading(pipeline, store).status().stateRows());
        } catch (Refusal refusal) {
            if (refusal.reason() != Refusal.Reason.STOPPED) {
                throw refusal;
            }
            return Optional.empty();
        }
    }
}
