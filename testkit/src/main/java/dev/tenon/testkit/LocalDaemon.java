package dev.tenon.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server as a child process, with its data in a scratch folder. */
final class LocalDaemon implements Daemon {
    private final Path folder;
    private final List<String> command;
    private @Nullable Child child;

    LocalDaemon(Path folder, List<String> command) {
        this.folder = folder;
        this.command = List.copyOf(command);
    }

    /** Runs a step that must come before the first start, such as formatting the data folder. */
    LocalDaemon prepare(List<String> step) {
        try (Child running = launch(step)) {
            if (running.awaitExit() != 0) {
                throw new IllegalStateException(String.join(" ", step) + " failed:\n" + log());
            }
        }
        return this;
    }

    ProcessHandle process() {
        return requireNonNull(child).process().toHandle();
    }

    @Override
    public void start() {
        child = launch(command);
    }

    @Override
    public boolean isAlive() {
        return child != null && child.process().isAlive();
    }

    @Override
    public void kill() {
        if (child == null) {
            return;
        }
        List<ProcessHandle> workers = child.process().descendants().toList();
        child.close();
        workers.forEach(ProcessHandle::destroyForcibly);
        // One that has ended, but that nobody has reaped, has no command.
        Await.until(
                "the server's workers end",
                () -> workers.stream()
                        .allMatch(worker ->
                                !worker.isAlive() || worker.info().command().isEmpty()));
    }

    @Override
    public String log() {
        try {
            return new String(Files.readAllBytes(logFile()), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        kill();
        Scratch.remove(folder);
    }

    private Child launch(List<String> words) {
        return Child.start(new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(logFile().toFile())));
    }

    private Path logFile() {
        return folder.resolve("server.log");
    }
}
