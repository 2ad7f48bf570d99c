package dev.tenon.engine.encode;

import dev.tenon.engine.Output;
import java.io.IOException;
import java.util.List;

/** Encodes outputs in one format, to the stream that it was made for. A sink calls it after the commit. */
public interface Encoder {
    /** Writes and flushes. Outputs that waited through an edit of the query may differ in their columns. */
    void write(List<Output> outputs) throws IOException;
}
