package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import io.debezium.relational.Column;
import io.debezium.relational.RelationalDatabaseSchema;
import io.debezium.relational.TableId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Gives the text of an ENUM or SET, which the log has as a number. */
record MySqlLabels(Capture capture, RelationalDatabaseSchema schema) {
    /**
     * Returns the mapping from numbers to labels. A table's definition shows a question mark for each emoji in a label,
     * so such a label has to be read from a row.
     */
    LongFunction<String> of(Column column, boolean isSet) {
        List<String> labels = column.enumValues().stream().map(SqlWords::label).toList();
        Map<Long, String> asked = new HashMap<>();
        return number -> {
            String defined = isSet ? members(labels, number) : number == 0 ? "" : labels.get((int) number - 1);
            return defined.contains("?")
                    ? asked.computeIfAbsent(number, unused -> fromRow(column, number, defined))
                    : defined;
        };
    }

    private static String members(List<String> labels, long bits) {
        return IntStream.range(0, Long.SIZE)
                .filter(bit -> (bits >>> bit & 1) == 1)
                .mapToObj(labels::get)
                .collect(Collectors.joining(","));
    }

    /** Reads a label from a row. It fails if no row has the value any more, and then the change cannot be read. */
    private String fromRow(Column column, long number, String defined) {
        TableId table = tableOf(column);
        String query = "SELECT %s FROM %s.%s WHERE CAST(%1$s AS UNSIGNED) = %s LIMIT 1"
                .formatted(
                        capture.address().quote(column.name()),
                        capture.address().quote(table.catalog()),
                        capture.address().quote(table.table()),
                        Long.toUnsignedString(number));
        try (SqlConnection sql = SqlConnection.connect(capture.address(), capture.options())) {
            return SqlConnection.withoutNulls(sql.plainRows(query)).stream()
                    .map(row -> row.get(0))
                    .filter(text -> asDefined(text).equals(asDefined(defined)))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** Finds a column's table by identity, since columns of different tables can be equal. */
    @SuppressWarnings("ReferenceEquality")
    private TableId tableOf(Column column) {
        return schema.tableIds().stream()
                .filter(id -> schema.tableFor(id).columnWithName(column.name()) == column)
                .findFirst()
                .orElseThrow();
    }

    private static String asDefined(String text) {
        return text.replaceAll("[^\\x00-\\uFFFF]", "?");
    }
}
