package dev.tenon.cdc.embedded;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.Map;

/**
 * The result of inspecting a database.
 *
 * @param tables by feed name; a feed whose table is missing has no entry
 */
record Inspection(List<CaptureProblem> problems, Map<String, Found> tables) {
    /**
     * One feed's table.
     *
     * @param columns the names of all its columns
     * @param uniqueKeys the columns of each unique index that is enforced at every moment
     * @param hasPrimaryKey whether a primary key covers all its rows
     * @param isFullyLogged false if the log alone does not give its rows, as with a generated column or a cascade
     */
    record Found(
            TableSignature signature,
            List<String> columns,
            List<List<String>> uniqueKeys,
            boolean hasPrimaryKey,
            boolean isFullyLogged) {

        /** Whether a unique index guarantees that no two rows agree in these declared columns. */
        boolean isUnique(Table table, List<Integer> positions) {
            return ColumnMapping.areUnique(table, positions, columns, uniqueKeys);
        }

        /** Whether the table holds versions: its key is unique only together with its time column. */
        boolean holdsVersions(Table table) {
            return table.time().isPresent()
                    && !signature.isKeyUnique()
                    && isUnique(table, ColumnMapping.keyAndTime(table));
        }
    }

    Found of(Feed feed) {
        return requireNonNull(tables.get(feed.name()));
    }
}
