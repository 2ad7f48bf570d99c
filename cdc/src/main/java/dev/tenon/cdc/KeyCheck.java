package dev.tenon.cdc;

import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Finds out from a table's rows whether its key is unique, where no index guarantees that. */
record KeyCheck(boolean keepsVersions, Optional<String> problem) {
    /** Checks the key. A computed or nested key cannot be queried, so the engine detects its duplicates instead. */
    static KeyCheck of(Table table, Inspection.Found found, DatabaseLog log, Runnable checkCancelled) {
        Predicate<List<Integer>> repeats = positions -> {
            List<String> columns = ColumnMapping.plain(table, positions, found.columns());
            return !found.isUnique(table, positions)
                    && columns.size() == positions.size()
                    && log.hasSecondRows(Capture.tableOf(table), columns, checkCancelled);
        };
        boolean holdsVersions = found.holdsVersions(table);
        if (holdsVersions || !repeats.test(table.key())) {
            return new KeyCheck(holdsVersions, Optional.empty());
        }
        boolean hasSecondRows = table.time().isEmpty() || repeats.test(ColumnMapping.keyAndTime(table));
        return new KeyCheck(
                table.time().isPresent(), hasSecondRows ? Optional.of(notUnique(table, found)) : Optional.empty());
    }

    private static String notUnique(Table table, Inspection.Found found) {
        String unique = found.uniqueKeys().stream()
                .findFirst()
                .map(columns -> ", such as key: [" + String.join(", ", columns) + "]")
                .orElse("");
        return "the key of the table %s, (%s), is not unique in %s\n  give it a key that tells its rows apart%s; or, if they are versions of one row, name the column of their time"
                .formatted(table.name(), table.keyNames(), Capture.nameOf(table), unique);
    }
}
