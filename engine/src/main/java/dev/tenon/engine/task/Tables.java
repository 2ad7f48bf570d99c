package dev.tenon.engine.task;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.state.header.StateDescriptor;
import dev.tenon.state.keyed.TableRows;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** The rows of a pipeline's tables that one shard has. */
final class Tables {
    private final Map<String, TableRows> rows = new LinkedHashMap<>();
    private final Partitioner partitioner;

    Tables(Pipeline pipeline, StateDescriptor descriptor, Partitioner partitioner) {
        this.partitioner = partitioner;
        for (Table table : pipeline.tables()) {
            rows.put(
                    table.name(),
                    new TableRows(
                            table, descriptor.layout(table), pipeline.plan().joinsWith(table), pipeline.deduplicate()));
        }
    }

    Collection<TableRows> all() {
        return rows.values();
    }

    TableRows rowsOf(Table table) {
        return requireNonNull(rows.get(table.name()));
    }

    Partitioner partitioner() {
        return partitioner;
    }
}
