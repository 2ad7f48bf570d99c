package dev.tenon.tools.wiring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.tenon.state.Clock;
import dev.tenon.state.Stores;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;

/** The machine that this process runs on. */
record SystemPlatform(Supplier<Vertx> vertx) implements Platform {
    @SuppressWarnings("FutureReturnValueIgnored") // A task reports its own failures.
    private record ThreadTimer(ScheduledExecutorService thread) implements Timer {

        @Override
        public synchronized void every(Duration period, Runnable task) {
            if (!thread.isShutdown()) {
                thread.scheduleWithFixedDelay(task, period.toMillis(), period.toMillis(), MILLISECONDS);
            }
        }

        @Override
        public synchronized void close() {
            thread.shutdownNow();
        }
    }

    @Override
    public Clock clock() {
        return Clock.SYSTEM;
    }

    @Override
    public Executor pool(String name) {
        return Workers.pool(name);
    }

    @Override
    public Timer timer(String name) {
        return new ThreadTimer(Workers.timer(name));
    }

    @Override
    public Http http(Optional<String> certificates) {
        return new VertxHttp(vertx.get(), certificates);
    }

    @Override
    public Path path(String absolute) {
        return Path.of(absolute);
    }

    @Override
    public Stores connect(StateLocation state) {
        return state.connect(vertx.get());
    }
}
