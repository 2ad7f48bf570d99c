package dev.tenon.engine.why;

import dev.tenon.engine.Input;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/** A record of what has come to a pipeline: its files, or its archive. Each call reads it anew, and keeps nothing. */
public interface Evidence {
    /** For a running pipeline without an archive. */
    Evidence NONE = new Evidence() {
        @Override
        public void rows(Source source, Search search, Consumer<Seen> found) {}

        @Override
        public void changes(Table table, ObjLongConsumer<Input> changes) {}

        @Override
        public List<String> remarks() {
            return List.of(
                    "There is no archive to read, so this is only what the state still has. Rows that have left it cannot be known:"
                            + " those that the watermark has passed, those that are never kept, and all but the latest late and rejected ones.");
        }
    };

    /** Gives the rows that the search takes. One may be given twice. */
    void rows(Source source, Search search, Consumer<Seen> found);

    /** Gives all of a table's changes, and what could not be read, each with the time of its arrival. */
    void changes(Table table, ObjLongConsumer<Input> changes);

    /** What a reader should know about that which has been read. */
    List<String> remarks();
}
