package dev.tenon.tools.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.sql.PipelineFile;
import dev.tenon.tools.cli.Cli;
import dev.tenon.tools.cli.NoServer;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Connectors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A folder in which commands are run in this process. An @ in a call or a file stands for the folder; @@ starts a word with an @. */
public final class Desk {
    /** What a command left. The folder is cut out of its text. */
    public record Done(int status, String out, String err) {
        public Done succeeded() {
            assertThat(status).as(out + err).isZero();
            return this;
        }

        public List<String> lines() {
            return out.lines().toList();
        }
    }

    private final Path folder;

    public Desk(Path folder) {
        this.folder = folder;
    }

    public Path path(String name) {
        return folder.resolve(name);
    }

    /** Single quotes become double. */
    public Desk lines(String name, String... lines) {
        return write(
                name,
                Stream.of(lines).map(line -> line.replace('\'', '"') + "\n").collect(Collectors.joining()));
    }

    public Desk write(String name, String text) {
        try {
            Files.writeString(path(name), text);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<String> read(String name) {
        try {
            return Files.readAllLines(path(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Pipeline pipeline(String name) {
        return PipelineFile.load(path(name), Map.of(), Connectors.kinds(), null);
    }

    public Done tenon(String call) {
        return tenon(call, Map.of());
    }

    public Done tenon(String call, Map<String, String> environment) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        String[] arguments = Stream.of(call.split(" "))
                .map(word -> word.startsWith("@@") ? word.substring(1) : word.replace("@", folder + "/"))
                .toArray(String[]::new);
        int status = new Cli(NoServer::new)
                .execute(new Terminal(out, new PrintStream(err, true, UTF_8), environment, false), arguments);
        return new Done(
                status,
                out.toString(UTF_8).replace(folder + "/", ""),
                err.toString(UTF_8).replace(folder + "/", ""));
    }
}
