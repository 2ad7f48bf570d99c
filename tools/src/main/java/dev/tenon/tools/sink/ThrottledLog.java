package dev.tenon.tools.sink;

import dev.tenon.tools.cli.Terminal;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Logs warnings of one kind about a pipeline. After the first few, it writes at most one line in ten seconds. */
final class ThrottledLog {
    private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int LONGEST = 700;

    private final String pipeline;
    private final Terminal terminal;
    private final int freeLines;
    private long lines;
    private long unlogged;
    private long loggedNanos;

    ThrottledLog(String pipeline, Terminal terminal, int freeLines) {
        this.pipeline = pipeline;
        this.terminal = terminal;
        this.freeLines = freeLines;
    }

    synchronized void warn(Supplier<String> message) {
        if (lines >= freeLines && System.nanoTime() - loggedNanos < PAUSE_NANOS) {
            unlogged++;
            return;
        }
        // An event id is untrusted text, so line breaks are removed to keep it from forging a log line.
        String text = message.get().replaceAll("\\R\\s*", " ");
        terminal.warn(pipeline + ": " + (text.length() > LONGEST ? text.substring(0, LONGEST) + "..." : text)
                + (unlogged > 0 ? " (and %d more since the last such line)".formatted(unlogged) : ""));
        lines++;
        unlogged = 0;
        loggedNanos = System.nanoTime();
    }
}
