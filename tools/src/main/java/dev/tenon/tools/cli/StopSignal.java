package dev.tenon.tools.cli;

/**
 * Lets a long command end in order on SIGTERM or Ctrl-C, with an exit status of its own: the JVM's shutdown waits for
 * the main thread to reach {@link #exit}.
 */
public final class StopSignal implements AutoCloseable {
    private static final long GRACE_MILLIS = 45_000;
    private static volatile boolean shuttingDown;

    private final Thread hook;
    private volatile boolean received;

    private StopSignal(Thread command) {
        hook = new Thread(
                () -> {
                    received = true;
                    try {
                        command.join(GRACE_MILLIS);
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                    }
                },
                "tenon-stop");
    }

    /** Holds back a shutdown for the calling thread until this is closed. */
    public static StopSignal watch() {
        StopSignal signal = new StopSignal(Thread.currentThread());
        Runtime.getRuntime().addShutdownHook(signal.hook);
        return signal;
    }

    public boolean isReceived() {
        return received;
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException alreadyRunning) {
            markShuttingDown();
        }
    }

    private static void markShuttingDown() {
        shuttingDown = true;
    }

    /** Ends the process. During a shutdown {@code System.exit} would block, and the status would be the signal's. */
    public static void exit(int status) {
        if (shuttingDown) {
            Runtime.getRuntime().halt(status);
        }
        System.exit(status);
    }
}
