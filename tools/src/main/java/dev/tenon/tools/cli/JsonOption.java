package dev.tenon.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.tools.status.JsonObject;
import dev.tenon.tools.status.StatusFormat;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** The {@code --json} option, for a command that otherwise answers in sentences. */
@RegisterForReflection
public final class JsonOption {
    @Option(names = "--json", description = "Answers in JSON.")
    boolean json;

    /** Prints the value as JSON, or else the lines, whose control characters are made harmless. */
    public void answer(Terminal terminal, List<String> lines, Object value) {
        terminal.print(
                json
                        ? new String(JsonObject.line(value), UTF_8)
                        : lines.stream()
                                .map(line -> StatusFormat.printable(line) + "\n")
                                .collect(Collectors.joining()));
    }
}
