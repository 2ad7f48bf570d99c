package dev.tenon.tools.change;

import dev.tenon.engine.change.Journal;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.Stores;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.TableOrigin;
import dev.tenon.state.header.TableState;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.JsonOption;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.status.JsonObject;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.StateLocation;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code tenon snapshot} command, which records in the state that a table is to be read again in full. */
@RegisterForReflection
@Command(
        header = "Has a table read whole again from its database, topic or Delta table.",
        description =
                "Stream rows wait meanwhile, and the sources keep their offsets. At its end, the keys that the origin lacks are deleted.",
        footer = "  tenon snapshot paid-orders.yaml customers --redis redis://localhost:6379")
public final class SnapshotCommand implements Subcommand {
    @Parameters(index = "0", paramLabel = "PIPELINE", description = "The pipeline file, or the pipeline's name.")
    String target = "";

    @Parameters(index = "1", paramLabel = "TABLE", description = "One of the pipeline's tables.")
    String table = "";

    @Mixin
    RedisOption redis = new RedisOption();

    @Mixin
    JsonOption format = new JsonOption();

    @Override
    public void run(Terminal terminal) {
        PipelineFiles.Named named = PipelineFiles.named(target, terminal);
        StateLocation state = redis.stored(terminal, named.name(), Path.of(target));
        try (Stores stores = state.connect()) {
            StateAccess records = new StateAccess(stores.of(named.name()));
            List<Header> headers = records.readEach(Transaction::header);
            if (headers.isEmpty()) {
                throw named.hasNoStateIn(state);
            }
            // With shards, the pipeline's own header comes first, and has no rows.
            Header header = headers.get(headers.size() - 1);
            checkCanBeRead(named, header);
            records.amendEach(transaction -> {
                TableState stored = transaction.header().tables.get(table);
                if (stored != null) {
                    stored.wantSnapshot("tenon snapshot asked for one");
                }
                return true;
            });
            records.amend(transaction -> {
                Journal.add(
                        transaction, Journal.Kind.SNAPSHOT, List.of("a new snapshot of " + table + " was asked for"));
                return true;
            });
            List<String> lines = new ArrayList<>(List.of(
                    "%s takes a new snapshot of %s; stream rows wait until it is complete, which tenon status shows"
                            .formatted(named.name(), table)));
            headers.stream()
                    .filter(each -> each.stopped != null)
                    .findFirst()
                    .ifPresent(each ->
                            lines.add("it begins once the pipeline goes on, which has stopped: " + each.stopped));
            format.answer(
                    terminal, lines, new JsonObject().put("name", named.name()).put("table", table));
        }
    }

    private void checkCanBeRead(PipelineFiles.Named named, Header header) {
        TableState stored = header.tables.get(table);
        if (stored == null) {
            String others = header.tables.isEmpty() ? "none" : String.join(", ", header.tables.keySet());
            throw Failure.wrongCall("%s has no table %s; it has %s".formatted(named.name(), table, others));
        } else if (stored.origin == null) {
            throw Failure.failed("the state does not say yet what %s is read from: start %s once, and ask again"
                    .formatted(table, named.name()));
        } else if (stored.origin.kind() == TableOrigin.Kind.FILE) {
            throw Failure.failed(
                    "%s comes from a file, which is read again at each start at which it has changed: restart %s"
                            .formatted(table, named.name()));
        } else if (!stored.isLive()) {
            throw Failure.failed(
                    "%s comes as CloudEvents, which Tenon cannot ask for: have the connector that sends them take a snapshot of the whole table, which then replaces its rows"
                            .formatted(table));
        }
    }
}
