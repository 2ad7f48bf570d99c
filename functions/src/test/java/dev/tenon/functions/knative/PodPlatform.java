package dev.tenon.functions.knative;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.state.Clock;
import dev.tenon.state.Stores;
import dev.tenon.tools.wiring.Http;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.StateLocation;
import io.vertx.redis.client.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** What one process has of the simulated machine. Once the process has ended, none of its tasks runs again. */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
final class PodPlatform implements Platform, Clock, Http {
    /** The engine pauses this briefly while it holds a lock, so no other task may run meanwhile. */
    private static final long LOCKED_PAUSE_MICROS = 12_000;

    private static final ThreadLocal<String> POOL = ThreadLocal.withInitial(() -> "");

    private final Cluster cluster;
    private final Scheduler scheduler;
    private final Container container;
    private final List<CompletableFuture<Reply>> connections = new ArrayList<>();

    private final List<Instant> tickCommits = new ArrayList<>();
    private boolean isRunning = true;

    PodPlatform(Cluster cluster, Container container) {
        this.cluster = cluster;
        this.container = container;
        scheduler = cluster.scheduler;
    }

    void end() {
        isRunning = false;
        List.copyOf(connections).forEach(connection -> connection.cancel(false));
    }

    /** When the threads that tick have committed. */
    List<Instant> tickCommits() {
        return tickCommits;
    }

    void later(Duration delay, Runnable task) {
        scheduler.after(delay, () -> {
            if (isRunning) {
                task.run();
            }
        });
    }

    @Override
    public Clock clock() {
        return this;
    }

    @Override
    public long nowMicros() {
        return scheduler.nowMicros() / 1000 * 1000;
    }

    @Override
    public void sleep(long micros) {
        if (micros <= LOCKED_PAUSE_MICROS) {
            scheduler.spend(micros);
        } else {
            scheduler.block(new CompletableFuture<>(), Duration.of(micros, ChronoUnit.MICROS), () -> isRunning);
        }
    }

    @Override
    public <T> T await(CompletableFuture<T> future, long micros)
            throws ExecutionException, TimeoutException, InterruptedException {
        if (!future.isDone()) {
            scheduler.block(future, Duration.of(micros, ChronoUnit.MICROS), () -> isRunning);
        }
        return future.get(0, TimeUnit.SECONDS);
    }

    @Override
    public <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, T value, long micros) {
        if (!future.isDone()) {
            later(Duration.of(micros, ChronoUnit.MICROS), () -> future.complete(value));
        }
        return future;
    }

    @Override
    public Executor pool(String name) {
        return task -> later(Duration.ofNanos(scheduler.random().nextInt(1_000_000)), () -> {
            POOL.set(name);
            try {
                task.run();
            } finally {
                POOL.remove();
            }
        });
    }

    @Override
    public Platform.Timer timer(String name) {
        return new Platform.Timer() {
            private boolean isClosed;

            private void after(Duration delay, Runnable task) {
                later(delay, () -> {
                    if (!isClosed) {
                        task.run();
                    }
                });
            }

            @Override
            public void every(Duration period, Runnable task) {
                after(period, () -> {
                    task.run();
                    every(period, task);
                });
            }

            @Override
            public void close() {
                isClosed = true;
            }
        };
    }

    @Override
    public Http http(Optional<String> certificates) {
        return this;
    }

    @Override
    public CompletableFuture<Reply> send(Request request) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        CompletableFuture<Reply> connection = cluster.network.send(request);
        connections.add(connection);
        connection.whenComplete((answer, thrown) -> {
            connections.removeIf(CompletableFuture::isDone);
            cluster.trace(() -> "%s %s %s: %s"
                    .formatted(
                            request.method(),
                            request.address(),
                            request.headers().getOrDefault("ce-type", ""),
                            answer == null ? thrown : answer.status()));
            execute(() -> {
                if (thrown == null) {
                    reply.complete(answer);
                } else {
                    reply.completeExceptionally(thrown);
                }
            });
        });
        return reply;
    }

    @Override
    public void execute(Runnable task) {
        later(Duration.ZERO, task);
    }

    @Override
    public Path path(String absolute) {
        return container.path(absolute);
    }

    @Override
    public Stores connect(StateLocation state) {
        assertThat(state.isRedis()).as("a pod keeps its state in Redis").isTrue();
        return cluster.redis().connect(call -> {
            if (call.equals("commit") && POOL.get().equals("tick")) {
                tickCommits.add(scheduler.now());
            }
        });
    }
}
