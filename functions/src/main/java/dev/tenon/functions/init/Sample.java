package dev.tenon.functions.init;

import dev.tenon.engine.Input;
import dev.tenon.join.spec.Feed;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** Records to infer a feed from, wherever they lie. Every pass over them gives the same records in the same order. */
public interface Sample {
    /** What to call the feed; it is made fit for SQL afterwards. */
    String name();

    /** The feed's {@code from}, as one line of YAML. */
    String from();

    /** Gives the records as they are written; the first few thousand are enough. */
    void scan(Records records) throws IOException;

    /** Gives every record as a pipeline with this feed would receive it. */
    void decode(Feed feed, Consumer<Input> inputs) throws IOException;

    /** Takes records that have no declared columns yet. */
    interface Records {
        /** It need not be valid. */
        void json(byte[] object);

        /** Comes once, before any cells. */
        void header(List<String> names);

        void cells(List<String> cells);
    }
}
