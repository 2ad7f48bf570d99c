package dev.tenon.cdc.embedded;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.Map;

/**
 * What a look at a database has found.
 *
 * @param tables by the name of the feed; one whose table is missing has none
 */
record Inspection(List<CaptureProblem> problems, Map<String, Found> tables) {
    /**
     * One feed's table.
     *
     * @param columns the names of all its columns
     * @param uniqueKeys the columns of each index that keeps its rows apart at every moment
     * @param hasPrimaryKey whether a primary key tells all its rows apart
     * @param isFullyLogged false if its log alone does not give its rows, as with a generated column or a cascade
     */
    record Found(
            TableSignature signature,
            List<String> columns,
            List<List<String>> uniqueKeys,
            boolean hasPrimaryKey,
            boolean isFullyLogged) {

        /** Whether an index keeps apart the rows that agree in these declared columns. */
        boolean isUnique(Table table, List<Integer> positions) {
            return ColumnMapping.areUnique(table, positions, columns, uniqueKeys);
        }

        /** Whether the index that tells a key's rows apart has the table's time in it. */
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
