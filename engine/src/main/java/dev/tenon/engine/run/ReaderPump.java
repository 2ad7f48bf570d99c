package dev.tenon.engine.run;

import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Pushes batches to an engine that something else ticks. */
public final class ReaderPump implements Pump {
    private static final long STOP_MILLIS = 5_000;

    private final Batches batches;
    private final Clock clock;
    private final Consumer<Refusal> onStall;
    private volatile boolean closed;
    private @Nullable Thread thread;

    public ReaderPump(Batches batches, Clock clock, Consumer<Refusal> onStall) {
        this.batches = batches;
        this.clock = clock;
        this.onStall = onStall;
    }

    @Override
    public synchronized void start(Engine engine, Consumer<Throwable> onFailure) {
        Thread reading = new Thread(
                () -> {
                    try {
                        readAll(engine);
                    } catch (IOException | RuntimeException thrown) {
                        if (!closed) {
                            onFailure.accept(thrown);
                        }
                    }
                },
                "tenon-reader-" + engine.pipeline().name());
        reading.setDaemon(true);
        reading.start();
        thread = reading;
    }

    private void readAll(Engine engine) throws IOException {
        Patience patience = new Patience(engine, clock, Duration.ofSeconds(Long.MAX_VALUE), new Patience.Listener() {
            @Override
            public void beforeRetry() {
                if (closed) {
                    throw new CancellationException("stopped");
                }
            }

            @Override
            public void stalled(Refusal refusal) {
                onStall.accept(refusal);
            }
        });
        try (batches) {
            patience.call(() -> {
                batches.begin(engine);
                return true;
            });
            while (!closed && !batches.isFinished()) {
                List<Input> batch = batches.take();
                if (!batch.isEmpty()) {
                    patience.call(() -> engine.ingest(batch)).join();
                }
            }
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            if (thread != null) {
                thread.join(STOP_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
