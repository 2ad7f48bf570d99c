package dev.tenon.core.spec;

import java.util.List;

/** What a database says of one of its tables. The primary key is empty if it has none. */
public record TableShape(List<Column> columns, List<String> primaryKey) {
    /** The port through which a pipeline file gets the columns and key that it leaves out. */
    public interface Reader {
        TableShape of(CatalogTable table);
    }
}
