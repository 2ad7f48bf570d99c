package dev.tenon.testkit;

import java.util.function.BooleanSupplier;

/** What runs a server: a container, or a local process. Either way it keeps its port and data through a restart. */
sealed interface Daemon extends AutoCloseable permits LocalDaemon, ContainerDaemon {
    void start();

    boolean isAlive();

    /** Sends SIGKILL, and waits for the end. */
    void kill();

    String log();

    /** Kills it and removes its data. */
    @Override
    void close();

    /** Starts it and waits until it answers. One that ends instead throws, with its log. */
    default void startUntil(String name, BooleanSupplier answers) {
        start();
        Await.until(name + " answers", () -> answers.getAsBoolean() || !isAlive());
        if (!isAlive()) {
            throw new IllegalStateException(name + " did not start:\n" + log());
        }
    }
}
