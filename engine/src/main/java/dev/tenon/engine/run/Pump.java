package dev.tenon.engine.run;

import dev.tenon.engine.Engine;
import java.util.function.Consumer;

/** The port to a feed that pushes its inputs to an engine from a thread of its own. It never ticks. */
public interface Pump extends AutoCloseable {
    /**
     * Returns at once. A pump waits out passing trouble by itself (see {@link Patience}).
     *
     * @param onFailure is told when the pump has given up
     */
    void start(Engine engine, Consumer<Throwable> onFailure);

    /** Stops, and waits a bounded time for the batch in hand to be committed. */
    @Override
    void close();
}
