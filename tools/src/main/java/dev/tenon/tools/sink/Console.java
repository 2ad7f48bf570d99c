package dev.tenon.tools.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.connectors.file.FileSink;
import dev.tenon.core.value.ScreenText;
import dev.tenon.engine.Sink;
import dev.tenon.engine.connector.SinkSetup;
import dev.tenon.tools.cli.ResultPrinting;
import dev.tenon.tools.cli.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/** Standard output as a sink. It is no registered connector, because it writes to the command's own {@link Terminal}. */
final class Console {
    private static final String LABEL = "standard output";

    private final Terminal terminal;
    private final Sink jsonLines;

    Console(Terminal terminal, Consumer<Throwable> onBroken) {
        this.terminal = terminal;
        jsonLines = FileSink.of(stream(), LABEL).reportingTo(onBroken);
    }

    /** Results are printed as {@code --format} says, and all other output as JSON Lines. */
    Sink writer(SinkSetup setup) {
        return switch (setup.role() == null ? terminal.printing().format() : ResultPrinting.Format.JSONL) {
            case JSONL -> jsonLines;
            case TABLE ->
                FileSink.tables(stream(), LABEL, setup.pipeline().name()).reportingTo(setup.onBroken());
            case CSV -> FileSink.csv(stream(), LABEL, setup.columns()).reportingTo(setup.onBroken());
        };
    }

    private OutputStream stream() {
        return terminal.printing().onScreen() ? new Screen() : terminal.out();
    }

    /** Writes each batch in one piece, with nothing left in it that a terminal would take as a control sequence. */
    private final class Screen extends ByteArrayOutputStream {
        @Override
        public void flush() throws IOException {
            String text = (terminal.interactive() ? Terminal.ERASE_LINE : "") + ScreenText.harmless(toString(UTF_8));
            reset();
            terminal.out().write(text.getBytes(UTF_8));
            terminal.out().flush();
        }
    }
}
