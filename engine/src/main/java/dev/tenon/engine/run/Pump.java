package dev.tenon.engine.run;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Engine;
import dev.tenon.join.spec.Feed;
import java.util.Map;
import java.util.function.Consumer;

/** The port to a feed that pushes its inputs to an engine from a thread of its own. It never ticks. */
public interface Pump extends AutoCloseable {
    /**
     * Returns at once. A pump waits out passing trouble by itself (see {@link Patience}).
     *
     * @param onFailure is told when the pump has given up
     */
    void start(Engine engine, Consumer<Throwable> onFailure);

    /** Where its feeds end, once it has been started; none for a feed that has no end to ask for. */
    default Map<Feed, Backlog> backlogs() {
        return Map.of();
    }

    /** Like {@link #close}, but its backlogs still answer. */
    default void stopReading() {
        close();
    }

    /** Stops, and waits a bounded time for the batch in hand to be committed. */
    @Override
    void close();
}
