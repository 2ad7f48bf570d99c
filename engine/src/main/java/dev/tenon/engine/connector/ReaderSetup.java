package dev.tenon.engine.connector;

import dev.tenon.core.spec.Pipeline;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The settings with which source readers are created.
 *
 * @param isTrial the state ends with the process, so no other replica shares it and nothing may be left behind
 * @param sourcesWait true while only tables are to be read
 */
public record ReaderSetup(
        Pipeline pipeline,
        Purpose purpose,
        boolean isTrial,
        BooleanSupplier sourcesWait,
        Map<String, String> environment,
        Consumer<String> warn) {
    /** The command that reads. */
    public enum Purpose {
        /** A server, which waits for a system that is out of reach at its start. The others fail. */
        SERVE,
        RUN,
        /** A run with {@code --available-now}. No other process reads meanwhile. */
        SCHEDULED_RUN,
        /** A refresh, which has looked for bad rows beforehand, and cannot be paused and resumed. */
        REBUILD
    }

    public boolean waitsAtStart() {
        return purpose == Purpose.SERVE;
    }
}
