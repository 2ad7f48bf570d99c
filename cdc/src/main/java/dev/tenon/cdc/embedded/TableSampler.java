package dev.tenon.cdc.embedded;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.TableShape;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads some rows of a table, with each value as the text that the database prints. */
final class TableSampler {
    private TableSampler() {}

    static List<String> rows(SqlConnection sql, DatabaseTable table, TableShape shape, int maxRows) {
        List<Column> columns = shape.columns();
        String texts = columns.stream()
                .map(column -> (sql.address().isPostgres()
                                ? "to_json(%s) #>> '{}'"
                                : column.type() == Type.BOOLEAN ? "%s + 0" : "CAST(%s AS CHAR)")
                        .formatted(sql.address().quote(column.name())))
                .collect(Collectors.joining(", "));
        sql.run(sql.address().isPostgres() ? "SET TIME ZONE 'UTC'" : "SET time_zone = '+00:00'");
        List<String> rows = new ArrayList<>();
        for (List<@Nullable String> row :
                sql.rowsWithNulls("SELECT %s FROM %s LIMIT %d".formatted(texts, table.quotedName(), maxRows))) {
            ObjectNode json = JsonNodeFactory.instance.objectNode();
            for (int i = 0; i < columns.size(); i++) {
                json.put(columns.get(i).name(), row.get(i));
            }
            rows.add(json.toString());
        }
        return rows;
    }
}
