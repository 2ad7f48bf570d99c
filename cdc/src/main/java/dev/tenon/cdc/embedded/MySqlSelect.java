package dev.tenon.cdc.embedded;

import io.debezium.relational.RelationalDatabaseSchema;
import io.debezium.relational.Table;
import io.debezium.snapshot.spi.SnapshotQuery;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Builds a snapshot's query, selecting each column in a form that loses nothing of its value. */
record MySqlSelect(SnapshotQuery debezium, RelationalDatabaseSchema schema) implements SnapshotQuery {
    @Override
    public Optional<String> snapshotQuery(String quotedTable, List<String> quotedColumns) {
        Optional<Table> table = schema.tableIds().stream()
                .filter(id -> id.toQuotedString('`').equals(quotedTable))
                .findFirst()
                .map(schema::tableFor);
        List<String> selected = quotedColumns.stream()
                .map(quoted -> table.map(found -> found.columnWithName(
                                SqlWords.of(quoted).words().get(0).text()))
                        .map(column -> MySqlValues.selected(column, quoted))
                        .orElse(quoted))
                .toList();
        return debezium.snapshotQuery(quotedTable, selected);
    }

    @Override
    public String name() {
        return debezium.name();
    }

    @Override
    public void configure(Map<String, ?> settings) {}
}
