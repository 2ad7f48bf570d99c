package dev.tenon.core.spec;

import dev.tenon.core.value.Type;
import java.util.List;
import java.util.Map;

/**
 * What a database says of one of its tables.
 *
 * @param primaryKey empty if it has none
 * @param nestedTypes the closer types that some json columns can be declared with, by name
 */
public record TableShape(List<Column> columns, List<String> primaryKey, Map<String, Type> nestedTypes) {
    public TableShape(List<Column> columns, List<String> primaryKey) {
        this(columns, primaryKey, Map.of());
    }
    /** The port through which a pipeline file gets the columns and key that it leaves out. */
    public interface Reader {
        TableShape of(CatalogTable table);
    }
}
