package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The result of inspecting a database. Tables are keyed by feed name, and a missing table has no entry. */
record Inspection(Capture capture, List<Problem> problems, Map<String, Found> tables) {
    /** A problem that keeps some feeds from being read correctly. Its text has the cause, and a line with the fix. */
    record Problem(Kind kind, List<Feed> feeds, String text) {}

    enum Kind {
        /** The log cannot be read, but nothing in it is lost. */
        SETUP,
        /** The server refuses heartbeats. A failover causes that for a while, so a running pipeline waits. */
        READ_ONLY,
        /** The log can be read, but no snapshot of these feeds can be taken. */
        SNAPSHOT,
        /** The rows of these feeds cannot be followed. */
        ROWS,
        /** The log omits changes of these feeds, and will show no trace of that once the cause is fixed. */
        OMISSION
    }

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

    Inspection(Capture capture) {
        this(capture, new ArrayList<>(), new HashMap<>());
    }

    /** Adds a problem that affects all feeds. */
    void report(Kind kind, String text) {
        problems.add(new Problem(kind, capture.feeds(), text));
    }

    void report(Kind kind, Feed feed, String text) {
        problems.add(new Problem(kind, List.of(feed), text));
    }

    Found of(Feed feed) {
        return requireNonNull(tables.get(feed.name()));
    }
}
