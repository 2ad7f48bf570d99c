package dev.tenon.tools.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.connectors.file.FileSink;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.value.ScreenText;
import dev.tenon.engine.Sink;
import dev.tenon.tools.cli.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;

/** Standard output as a sink. */
final class Console {
    private static final String LABEL = "standard output";

    private Console() {}

    static Sink jsonLines(Terminal terminal) {
        return FileSink.of(stream(terminal), LABEL);
    }

    /** A pipeline's results as tables or CSV; empty where they are to be JSON Lines. */
    static Optional<Sink> formatted(Terminal terminal, Pipeline pipeline) {
        return switch (terminal.printing().format()) {
            case JSONL -> Optional.empty();
            case TABLE -> Optional.of(FileSink.tables(stream(terminal), LABEL, pipeline.name()));
            case CSV ->
                Optional.of(FileSink.csv(
                        stream(terminal),
                        LABEL,
                        pipeline.plan().select().stream()
                                .map(Plan.Selected::name)
                                .toList()));
        };
    }

    private static OutputStream stream(Terminal terminal) {
        return terminal.printing().onScreen() ? new Screen(terminal) : terminal.out();
    }

    /** Writes each batch in one piece, with nothing left in it that a terminal would take as a control sequence. */
    private static final class Screen extends ByteArrayOutputStream {
        private static final String ERASE_PROGRESS = "\033[K";

        private final Terminal terminal;

        Screen(Terminal terminal) {
            this.terminal = terminal;
        }

        @Override
        public void flush() throws IOException {
            String outputBatch = (terminal.interactive() ? ERASE_PROGRESS : "") + ScreenText.harmless(toString(UTF_8));
            reset();
            terminal.out().write(outputBatch.getBytes(UTF_8));
            terminal.out().flush();
        }
    }
}
