package dev.tenon.functions.operate;

import dev.tenon.engine.Refusal;
import dev.tenon.engine.state.Erasure;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.store.Stores;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.cli.Sizes;
import dev.tenon.functions.cli.Subcommand;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.Engines;
import dev.tenon.functions.wiring.NamedPipeline;
import dev.tenon.functions.wiring.RedisOption;
import dev.tenon.functions.wiring.StateLocation;
import dev.tenon.join.spec.Pipeline;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tenon drop}. */
@RegisterForReflection
@Command(
        header = "Removes all that a pipeline has stored in Redis, and its replication slots.",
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

    @Override
    public void run(Terminal terminal) {
        NamedPipeline named = NamedPipeline.of(target, terminal);
        Optional<Pipeline> pipeline = named.pipeline();
        String name = named.name();
        StateLocation state = redis.shared(terminal, "drop");
        try (Stores stores = state.connect()) {
            Store store = stores.of(name);
            Erasure erasure = new Erasure(store, pipeline.map(Pipeline::shards).orElse(1));
            Optional<Store.OutboxSize> outbox = erasure.outbox();
            DatabaseLeftovers leftovers = new DatabaseLeftovers(pipeline, store);
            pipeline.ifPresent(known -> ConsumerGroups.describe(known, terminal));
            if (yes && !dryRun) {
                pipeline.ifPresent(ConsumerGroups::delete);
            }
            if (outbox.isEmpty() && leftovers.isEmpty()) {
                terminal.print("%s has no state in %s\n".formatted(name, state));
                if (yes && !dryRun) {
                    // Rows can outlive a header that was deleted by hand.
                    erasure.erase();
                }
                return;
            }
            terminal.print(
                    "drop removes the state of %s from %s:\n  %s\n  its watermark, its tables, the ids that it has seen, and its place in each file\n  %s of output that the sink has not taken\n"
                            .formatted(
                                    name,
                                    state,
                                    pipeline.flatMap(known -> keptRows(known, store))
                                            .orElse("its buffered rows"),
                                    Sizes.format(
                                            outbox.map(Store.OutboxSize::bytes).orElse(0L))));
            leftovers.show(terminal);
            if (dryRun) {
                return;
            }
            if (!yes) {
                throw Failure.wrongCall("nothing was removed: add --yes to remove it");
            }
            leftovers.remove();
            erasure.erase();
            terminal.print("dropped " + name + "\n");
        }
    }

    /** Empty where the state no longer fits the pipeline, which is a common reason to drop it. */
    private static Optional<String> keptRows(Pipeline pipeline, Store store) {
        try {
            long rows = Engines.forReading(pipeline, store).status().stateRows();
            return Optional.of(String.format(Locale.ROOT, "%,d buffered %s", rows, rows == 1 ? "row" : "rows"));
        } catch (Refusal refusal) {
            if (refusal.reason() != Refusal.Reason.STOPPED) {
                throw refusal;
            }
            return Optional.empty();
        }
    }
}
