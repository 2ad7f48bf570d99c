package dev.tenon.tools.why;

import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Input;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/** A record of the input that a pipeline has received: its files, its archive, or its state's recent outcomes. */
public interface InputHistory {
    /** Passes on the rows that the search accepts. A row may be passed twice. */
    void rows(Source source, RowSearch search, Consumer<RecordedRow> found);

    /** Passes on all of a table's changes and unreadable records, each with its arrival time. */
    void changes(Table table, ObjLongConsumer<Input> changes);

    /** Whether the history that was read had every row that arrived, so that a row that was not found never arrived. */
    default boolean isWhole() {
        return true;
    }

    /** Returns caveats for the user about the history that was read. */
    List<String> remarks();
}
