package dev.tenon.tools.learning;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.tools.cli.Cli;
import dev.tenon.tools.cli.NoServer;
import dev.tenon.tools.cli.ResultPrinting;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Workers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A {@code tenon run} in this process that goes on until its standard output is closed, as by {@code head}. */
final class Watched {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final CompletableFuture<Integer> status;
    private volatile boolean closed;

    Watched(ResultPrinting printing, Map<String, String> environment, String... arguments) {
        OutputStream pipe = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                if (closed) {
                    throw new IOException("Broken pipe");
                }
                out.write(b);
            }
        };
        Terminal terminal = new Terminal(pipe, new PrintStream(err, true, UTF_8), environment, false, printing);
        status = CompletableFuture.supplyAsync(
                () -> new Cli(NoServer::new).execute(terminal, arguments), task -> Workers.start("watched", task));
    }

    /** The whole lines so far, once there are so many. */
    List<String> lines(int count) {
        Await.until(count + " lines are printed", () -> status.isDone() || lines().size() >= count);
        assertThat(lines()).as(err()).hasSizeGreaterThanOrEqualTo(count);
        return lines();
    }

    private List<String> lines() {
        String text = out.toString(UTF_8);
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    String err() {
        return err.toString(UTF_8);
    }

    /** All that a run over files has printed. */
    String toItsEnd() {
        assertThat(status.join()).as(err()).isZero();
        return out.toString(UTF_8);
    }

    /** The run ends at its next result, which the action must bring about. */
    void hangUp(Runnable action) {
        closed = true;
        action.run();
        Await.until("the run ends", status::isDone);
    }
}
