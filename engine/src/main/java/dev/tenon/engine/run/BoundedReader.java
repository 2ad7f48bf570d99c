package dev.tenon.engine.run;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads a feed from its start to its end, such as a file. One thread uses it. */
public interface BoundedReader extends AutoCloseable {
    Feed feed();

    /** The next input, or null at the end. */
    @Nullable
    Input next() throws IOException;

    /** False while {@link #next} would wait, as for a pipe. */
    default boolean ready() {
        return true;
    }

    @Override
    void close() throws IOException;
}
