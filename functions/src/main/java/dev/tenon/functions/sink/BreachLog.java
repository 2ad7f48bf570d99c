package dev.tenon.functions.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.functions.cli.Terminal;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Logs the expectations that are not met, and passes their events on. A flood gets one line in ten seconds. */
final class BreachLog implements Sink {
    private static final int FREE_LINES = 10;
    private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int LONGEST = 500;

    private final String pipeline;
    private final Terminal terminal;
    private final Optional<Sink> events;
    private long lines;
    private long unlogged;
    private long loggedNanos;

    BreachLog(String pipeline, Terminal terminal, Optional<Sink> events) {
        this.pipeline = pipeline;
        this.terminal = terminal;
        this.events = events;
    }

    @Override
    public CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        outputs.forEach(this::log);
        return events.map(sink -> sink.send(sequence, outputs))
                .orElseGet(() -> CompletableFuture.completedFuture(Delivery.ACCEPTED));
    }

    private synchronized void log(Output breach) {
        if (lines >= FREE_LINES && System.nanoTime() - loggedNanos < PAUSE_NANOS) {
            unlogged++;
            return;
        }
        String json = new String(breach.json(), UTF_8);
        terminal.warn(pipeline + ": " + (json.length() > LONGEST ? json.substring(0, LONGEST) + "..." : json)
                + (unlogged > 0 ? " (and %d more since the last such line)".formatted(unlogged) : ""));
        lines++;
        unlogged = 0;
        loggedNanos = System.nanoTime();
    }
}
