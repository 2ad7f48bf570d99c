package dev.tenon.engine.connector;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.run.RetryPolicy;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/**
 * Commits the batches of a source that needs no lease, one at a time. A batch that is refused is given again.
 *
 * @param waitNotice what a warning says before the reason, when a batch has been refused for some seconds
 */
public record PollingReader(PollableSource source, String waitNotice, Consumer<String> warn) implements SourceReader {
    public static PollingReader of(Feed feed, PollableSource source, ReaderSetup setup) {
        return new PollingReader(source, feed.name() + " waits", setup.warn());
    }

    @Override
    public Lifecycle lifecycle() {
        return new Lifecycle("its sources", null, Duration.ZERO, Duration.ofSeconds(5));
    }

    @Override
    public boolean read(Context context) throws IOException {
        Engine engine = context.engine();
        RetryPolicy retries = new RetryPolicy(
                engine::status, Clock.SYSTEM, Duration.ofSeconds(Long.MAX_VALUE), new RetryPolicy.Listener() {
                    @Override
                    public void beforeRetry() {
                        if (context.isStopping()) {
                            throw new CancellationException("stopped");
                        }
                    }

                    @Override
                    public void stalled(Refusal refusal) {
                        warn.accept(waitNotice + ": " + refusal.getMessage());
                    }
                });
        try (source) {
            retries.call(() -> {
                source.begin(engine);
                return true;
            });
            while (!context.isStopping() && !source.isFinished()) {
                List<Input> batch = source.take();
                if (!batch.isEmpty()) {
                    retries.call(() -> engine.ingest(batch)).join();
                }
            }
        }
        return true;
    }
}
