package dev.tenon.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A real Redis on a free loopback port. It keeps nothing on disk unless started with {@code --appendonly yes}. */
public final class RedisServer implements AutoCloseable {
    private static @Nullable RedisServer shared;

    private final int port = Scratch.port();
    private final Path folder = Scratch.folder("redis");
    private final Path log = folder.resolve("redis.log");
    private final List<String> command = new ArrayList<>();
    private Child child;

    private RedisServer(String... extraArgs) {
        command.addAll(List.of(Project.tool("redis-server"), "--bind", "127.0.0.1", "--port", String.valueOf(port)));
        command.addAll(List.of("--dir", folder.toString(), "--save", ""));
        command.addAll(List.of(extraArgs));
        child = launch();
    }

    public static RedisServer start(String... extraArgs) {
        return new RedisServer(extraArgs);
    }

    /** One server for the whole JVM. Give each test a pipeline name of its own, and neither kill nor close it. */
    public static synchronized RedisServer shared() {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    public String url() {
        return "redis://127.0.0.1:" + port;
    }

    public int port() {
        return port;
    }

    public ProcessHandle process() {
        return child.process().toHandle();
    }

    /** Runs one command. The reply has one value to a line, and is empty for nil; an error reply throws. */
    public String cli(String... words) {
        try {
            return String.join("\n", Resp.call(port, words));
        } catch (IOException e) {
            throw new UncheckedIOException(String.join(" ", words), e);
        }
    }

    /** One field of {@code INFO}, such as {@code used_memory}. */
    public String info(String field) {
        return cli("INFO")
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("INFO has no " + field));
    }

    /** Ends the server as a crash would, with SIGKILL. */
    public void kill() {
        child.close();
    }

    /** Starts it again on the same port and folder, after a kill if it still runs. */
    public void restart() {
        kill();
        child = launch();
    }

    @Override
    public void close() {
        kill();
        Scratch.remove(folder);
    }

    private Child launch() {
        Child started = Child.start(
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()));
        Await.until(
                "Redis answers on port " + port,
                () -> answers() || !started.process().isAlive());
        if (!started.process().isAlive()) {
            throw new IllegalStateException("Redis did not start:\n" + logText());
        }
        return started;
    }

    private boolean answers() {
        try {
            Resp.call(port, "DBSIZE");
            return true;
        } catch (IOException e) {
            // A server that asks for a password is up; one that is loading its data is not.
            return String.valueOf(e.getMessage()).startsWith("NOAUTH");
        }
    }

    private String logText() {
        try {
            return Files.readString(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
