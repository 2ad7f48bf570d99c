package dev.tenon.tools.compare;

import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code tenon compare} command, which prints the {@link Differences} between two outputs. */
@RegisterForReflection
@Command(
        header = "Reconciles two outputs, and exits 0 only if they are equal.",
        description =
                "Each is a file, a Delta table, kafka://HOST:PORT/TOPIC, or a pipeline file, which stands for its target. The order of rows does not count.",
        footer = {
            "  tenon compare old.jsonl new.csv --key order_id",
            "  tenon compare old.yaml kafka://localhost:9092/settled --from 2025-03-01 --to 2025-03-02"
        })
public final class CompareCommand implements Subcommand {
    @Parameters(index = "0", paramLabel = "A", description = "An output; - is standard input.")
    String first = "";

    @Parameters(index = "1", paramLabel = "B", description = "The other.")
    String second = "";

    @Option(
            names = "--key",
            paramLabel = "COLUMNS",
            split = ",",
            description = "Pairs rows by these columns, to show those that differ.")
    List<String> key = new ArrayList<>();

    @Option(names = "--from", paramLabel = "TIME", description = "Compares only rows from this time on.")
    @Nullable
    String from;

    @Option(names = "--to", paramLabel = "TIME", description = "Compares only rows before this time.")
    @Nullable
    String to;

    @Option(
            names = "--time",
            paramLabel = "COLUMN",
            description = "What those go by. Default: the first column of timestamps.")
    @Nullable
    String time;

    @Option(names = "--json", description = "Prints the answer as JSON.")
    boolean json;

    @Override
    public void run(Terminal terminal) {
        if (first.equals("-") && second.equals("-")) {
            throw Failure.wrongCall("standard input can be read only once: give A or B a file");
        }
        TimeSpan span = TimeSpan.parse(from, to);
        List<String> columns = key.stream().map(String::strip).toList();
        Differences differences = new Reconciliation(
                        OutputRows.named(first, terminal), OutputRows.named(second, terminal), columns, span, time)
                .run(terminal);
        terminal.print(json ? differences.json() + "\n" : differences.text());
        if (!differences.isEqual()) {
            throw Failure.failed("the outputs differ");
        }
    }
}
