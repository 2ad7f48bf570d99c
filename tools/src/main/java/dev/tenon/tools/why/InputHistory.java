package dev.tenon.tools.why;

import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Input;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/** A record of what has come to a pipeline: its files, its archive, or its state's recent outcomes. */
public interface InputHistory {
    /** Gives the rows that the search takes. One may be given twice. */
    void rows(Source source, RowSearch search, Consumer<RecordedRow> found);

    /** Gives all of a table's changes, and what could not be read, each with the time of its arrival. */
    void changes(Table table, ObjLongConsumer<Input> changes);

    /** Whether that which has been read had every row that has come, so that one that was not found never came. */
    default boolean isWhole() {
        return true;
    }

    /** What a reader should know about that which has been read. */
    List<String> remarks();
}
