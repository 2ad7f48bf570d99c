package dev.tenon.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;

/** A process that never outlives this JVM, even if the JVM is killed outright. */
public final class Child implements AutoCloseable {
    private final Process process;
    private final Process watchdog;

    private Child(Process process, Process watchdog) {
        this.process = process;
        this.watchdog = watchdog;
    }

    public static Child start(ProcessBuilder builder) {
        try {
            Process process = builder.start();
            // Its read ends when this JVM's end of the pipe closes.
            Process watchdog = new ProcessBuilder("sh", "-c", "read -r _; kill -9 " + process.pid()).start();
            var unused = process.onExit().thenRun(() -> watchdog.toHandle().destroyForcibly());
            return new Child(process, watchdog);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Process process() {
        return process;
    }

    /** Waits for the end, and gives the exit status. */
    public int awaitExit() {
        Await.until("process " + process.pid() + " ends", () -> !process.isAlive());
        return process.exitValue();
    }

    /** Sends SIGTERM, and gives the exit status. */
    public int terminate() {
        process.toHandle().destroy();
        return awaitExit();
    }

    /** Sends SIGKILL, and waits for the end. */
    @Override
    public void close() {
        watchdog.toHandle().destroyForcibly();
        process.toHandle().destroyForcibly();
        awaitExit();
    }
}
