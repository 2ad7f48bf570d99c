package dev.tenon.tools.wiring;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.To;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.ResultPrinting;
import dev.tenon.tools.cli.Terminal;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --format}, for the commands that print results. */
@RegisterForReflection
public final class FormatOption {
    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "How results are printed: table (the default on a terminal), jsonl (elsewhere) or csv.")
    @Nullable
    String word;

    public Terminal applyTo(Terminal terminal, List<Pipeline> pipelines) {
        if (word == null) {
            return terminal;
        }
        ResultPrinting.Format format = Stream.of(ResultPrinting.Format.values())
                .filter(each -> each.name().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(
                        () -> Failure.wrongCall("--format " + word + " is not a format: write table, jsonl or csv"));

        long printing = pipelines.stream()
                .flatMap(Pipeline::resultSinks)
                .filter(to -> to instanceof To.Console || terminal.lacksAddressOf(to))
                .count();
        if (printing == 0) {
            terminal.warn(
                    "--format does nothing here, since no results are printed; to print them, write: to: console");
        } else if (printing > 1 && format == ResultPrinting.Format.CSV) {
            throw Failure.wrongCall(
                    "--format csv has one header, and %d pipelines print results: use table or jsonl, or give each a file: to: {file: NAME.csv}"
                            .formatted(printing));
        }
        return terminal.printingAs(format);
    }
}
