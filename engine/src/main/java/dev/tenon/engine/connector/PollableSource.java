package dev.tenon.engine.connector;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import java.io.IOException;
import java.util.List;

/** A source that gives its inputs in batches, for a {@link PollingReader} to commit. One thread uses it. */
public interface PollableSource extends AutoCloseable {
    /** Is called before the first batch, and again if it throws a transient refusal. */
    default void begin(Engine engine) {}

    default boolean isFinished() {
        return false;
    }

    /** The next inputs, or none if a short wait has brought none. */
    List<Input> take() throws IOException;

    @Override
    default void close() throws IOException {}
}
