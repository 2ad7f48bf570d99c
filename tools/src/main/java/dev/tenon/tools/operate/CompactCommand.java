package dev.tenon.tools.operate;

import dev.tenon.delta.DeltaTo;
import dev.tenon.delta.kernel.DeltaTables;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.OptionValues;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.PipelineFiles;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code tenon compact} command, which merges the small files of a Delta table. */
@RegisterForReflection
@Command(
        header = "Merges the small files of a Delta table.",
        description = "It changes no row, and may run while pipelines read and write the table.",
        footer = {"  tenon compact lake/paid-orders", "  tenon compact paid-orders.yaml --target-size 256MB"})
public final class CompactCommand implements Subcommand {
    @Parameters(paramLabel = "TABLE", description = "The table's folder, or a pipeline file whose results go there.")
    Path table = Path.of("");

    @Option(names = "--target-size", paramLabel = "SIZE", description = "The size of a merged file. Default: 128MB.")
    String targetSize = "128MB";

    @Option(
            names = "--commit-staged",
            description =
                    "First commits the results that were left by a state that is gone. Stop the table's writers first.")
    boolean commitStaged;

    @Override
    public void run(Terminal terminal) {
        long targetBytes = OptionValues.size("--target-size", targetSize);
        folders(terminal).forEach(path -> compact(path, targetBytes, terminal));
    }

    private void compact(String path, long targetBytes, Terminal terminal) {
        if (commitStaged) {
            terminal.print("%s: committed %,d staged rows\n".formatted(path, DeltaTables.commitStaged(path)));
        }
        DeltaTables.Compaction done = DeltaTables.compact(path, targetBytes);
        terminal.print(
                done.removed() == 0
                        ? path + ": there are no small files to merge\n"
                        : "%s: merged %,d files into %,d, as version %d\n"
                                .formatted(path, done.removed(), done.added(), done.version()));
    }

    private List<String> folders(Terminal terminal) {
        if (!Files.isRegularFile(table)) {
            return List.of(table.toString());
        }
        List<String> folders = PipelineFiles.load(table, terminal)
                .resultSinks()
                .flatMap(to -> to instanceof DeltaTo delta ? Stream.of(delta.path()) : Stream.empty())
                .toList();
        if (folders.isEmpty()) {
            throw Failure.wrongCall(table + " does not write to a Delta table: name the table's folder instead");
        }
        return folders;
    }
}
