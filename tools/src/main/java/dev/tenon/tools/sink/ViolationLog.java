package dev.tenon.tools.sink;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.tools.cli.Terminal;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Logs the expectations that are not met, and passes their events on. */
final class ViolationLog implements Sink {
    private static final int FREE_LINES = 10;

    private final ThrottledLog log;
    private final Optional<Sink> events;

    ViolationLog(String pipeline, Terminal terminal, Optional<Sink> events) {
        this.log = new ThrottledLog(pipeline, terminal, FREE_LINES);
        this.events = events;
    }

    @Override
    public CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        outputs.forEach(violation -> log.warn(() -> LogRedaction.reason(violation)));
        return events.map(sink -> sink.send(sequence, outputs))
                .orElseGet(() -> CompletableFuture.completedFuture(Delivery.ACCEPTED));
    }
}
