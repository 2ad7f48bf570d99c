package dev.tenon.tools.wiring;

import dev.tenon.state.Clock;
import dev.tenon.state.Stores;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** This machine's network, with the mounted files in a folder and a clock that only the test moves. */
public final class TestContainer implements Platform, Clock, AutoCloseable {
    private final Vertx vertx = Workers.newVertx();
    private final Platform system = Platform.system(() -> vertx);
    private final AtomicLong micros = new AtomicLong(TimeUnit.SECONDS.toMicros(1_700_000_000));
    private final Path root;

    public TestContainer(Path root) {
        this.root = root;
    }

    public void mount(String file, String text) {
        try {
            Files.createDirectories(path(file).getParent());
            Files.writeString(path(file), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void pass(Duration time) {
        sleep(time.toNanos() / 1000);
    }

    @Override
    public long nowMicros() {
        return micros.get();
    }

    @Override
    public void sleep(long length) {
        micros.addAndGet(length);
    }

    @Override
    public Clock clock() {
        return this;
    }

    @Override
    public Executor pool(String name) {
        return system.pool(name);
    }

    @Override
    public Timer timer(String name) {
        return system.timer(name);
    }

    @Override
    public Http http(Optional<String> certificates) {
        return system.http(certificates);
    }

    @Override
    public Path path(String absolute) {
        return root.resolve(absolute.substring(1));
    }

    @Override
    public Stores connect(StateLocation state) {
        return system.connect(state);
    }

    @Override
    public void close() {
        vertx.close();
    }
}
