package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds out from a table's rows whether its key is unique, where no index guarantees that. */
record KeyCheck(boolean keepsVersions, boolean hasSecondRows) {
    /** Checks the key. A computed or nested key cannot be queried, so the engine detects its duplicates instead. */
    static KeyCheck of(Table table, Inspection.Found found, DatabaseLog log, Runnable checkWanted) {
        Predicate<List<Integer>> repeats = positions -> {
            List<String> columns = ColumnMapping.plain(table, positions, found.columns());
            return !found.isUnique(table, positions)
                    && columns.size() == positions.size()
                    && log.hasSecondRows(Capture.tableOf(table), columns, checkWanted);
        };
        if (found.holdsVersions(table)) {
            return new KeyCheck(true, false);
        } else if (!repeats.test(table.key())) {
            return new KeyCheck(false, false);
        }
        return new KeyCheck(
                table.time().isPresent(), table.time().isEmpty() || repeats.test(ColumnMapping.keyAndTime(table)));
    }

    static String problem(Table table, Inspection.Found found) {
        DatabaseTable from = Capture.tableOf(table);
        String key = table.key().stream()
                .map(position -> table.schema().columns().get(position).name())
                .collect(Collectors.joining(", "));
        String unique = found.uniqueKeys().stream()
                .findFirst()
                .map(columns -> ", such as key: [" + String.join(", ", columns) + "]")
                .orElse("");
        return "the key of the table %s, (%s), is not unique in %s\n  give it a key that tells its rows apart%s; or, if they are versions of one row, name the column of their time"
                .formatted(table.name(), key, from.qualifiedName(), unique);
    }
}
