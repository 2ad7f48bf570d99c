package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.PgOutput.Relation;
import dev.tenon.core.spec.Feed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Maps each relation in PostgreSQL's log to the captured tables that it is, or is a part of, and to the columns that
 * are read. It uses OIDs, so names may change. It is used by the thread that reads the log.
 */
final class Relations implements AutoCloseable {
    private static final String ANCESTORS = """
            WITH RECURSIVE line(oid) AS (SELECT ?::oid UNION SELECT inhparent FROM pg_inherits JOIN line ON inhrelid = oid)
            SELECT oid, nspname, relname, relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = oid)
            FROM line JOIN pg_class USING (oid) JOIN (SELECT oid AS relnamespace, nspname FROM pg_namespace) n USING (relnamespace)""";

    /**
     * How the changes of a logged relation become those of a captured table.
     *
     * @param written the captured table with the columns that are read; its OID is its number within the capture
     * @param logged for each leading column of {@code written}, its index among the logged columns
     * @param generated the remaining columns of {@code written}
     * @param isWhole whether a truncate of the relation removes all of the captured table's rows
     * @param hasOtherNames whether a column that is read had the name of another when the change was logged
     */
    record Projection(
            DatabaseTable table,
            Relation written,
            List<Integer> logged,
            List<GeneratedColumn> generated,
            boolean isWhole,
            boolean hasOtherNames) {}

    private final PostgresLog log;
    private final List<Feed> feeds;
    private final Map<String, CaptureCheckpoint.Followed> followed;
    private final Map<Integer, Relation> relations = new HashMap<>();
    private final Map<Integer, List<Projection>> projections = new HashMap<>();
    private @Nullable SqlConnection sql;
    private boolean isClosed;

    Relations(PostgresLog log, List<Feed> feeds, Map<String, CaptureCheckpoint.Followed> followed) {
        this.log = log;
        this.feeds = feeds;
        this.followed = followed;
    }

    /** The log describes a table before its first change, and again after it has been altered. */
    void define(Relation relation) {
        relations.put(relation.oid(), relation);
        projections.remove(relation.oid());
    }

    Relation relation(int oid) {
        return requireNonNull(relations.get(oid));
    }

    /** Returns a relation's projections, or none if it is not read. */
    List<Projection> projections(int oid) {
        return projections.computeIfAbsent(oid, unused -> project(relation(oid)));
    }

    private List<Projection> project(Relation relation) {
        String oid = Integer.toUnsignedString(relation.oid());
        List<List<String>> line = sql().rows(ANCESTORS, oid);
        List<Projection> found = new ArrayList<>();
        List<DatabaseTable> tables = log.capture.tables();
        for (DatabaseTable table : tables) {
            List<Feed> readers = feeds.stream()
                    .filter(feed -> Capture.tableOf(feed).isSameTable(table))
                    .toList();
            List<List<String>> now = line.stream()
                    .filter(above -> table.isNamed(above.get(1), above.get(2)))
                    .toList();
            // A partition that has been dropped since is known only from what was stored.
            boolean wasPart = readers.stream()
                    .map(feed -> requireNonNull(followed.get(feed.name())).signature())
                    .anyMatch(
                            signature -> signature != null && signature.files().containsKey(oid));
            if (!readers.isEmpty() && (wasPart || !now.isEmpty())) {
                boolean isWhole = now.stream()
                        .anyMatch(root -> root.get(0).equals(oid) && root.get(3).equals("f"));
                found.add(project(relation, table, tables.indexOf(table), readers, isWhole));
            }
        }
        return found;
    }

    private Projection project(
            Relation relation, DatabaseTable table, int number, List<Feed> readers, boolean isWhole) {
        List<GeneratedColumn> unlogged = GeneratedColumn.of(sql(), relation);
        List<String> all = Stream.concat(
                        relation.columns().stream(), unlogged.stream().map(GeneratedColumn::attribute))
                .map(PgOutput.Attribute::name)
                .toList();
        List<String> declared = ColumnMapping.matches(
                readers.stream()
                        .flatMap(feed -> ColumnMapping.of(feed).stream())
                        .toList(),
                all);
        // Debezium passes over a change that has no column.
        boolean takesAll = declared.isEmpty() || readers.stream().anyMatch(log.needs::readsAll);
        List<Integer> logged = IntStream.range(0, relation.columns().size())
                .filter(index -> takesAll || declared.contains(all.get(index)))
                .boxed()
                .toList();
        List<GeneratedColumn> generated = unlogged.stream()
                .filter(column -> declared.contains(column.attribute().name()))
                .toList();
        List<PgOutput.Attribute> columns = Stream.concat(
                        logged.stream().map(relation.columns()::get),
                        generated.stream().map(GeneratedColumn::attribute))
                .toList();
        Relation written = new Relation(number + 1, table.schema(), table.table(), relation.identityKind(), columns);
        return new Projection(table, written, logged, generated, isWhole, hasOtherNames(relation, declared));
    }

    /** Detects column names that were swapped and swapped back, which shows only in the order of the log's columns. */
    private boolean hasOtherNames(Relation relation, List<String> declared) {
        List<String> then =
                relation.columns().stream().map(PgOutput.Attribute::name).toList();
        List<String> now = sql().column(
                        "SELECT attname FROM pg_attribute WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped AND (attgenerated = '' OR attname = ANY (string_to_array(?, chr(1)))) ORDER BY attnum",
                        Integer.toUnsignedString(relation.oid()),
                        String.join("\u0001", then));
        return now.size() == then.size()
                && declared.stream().anyMatch(name -> now.contains(name) && now.indexOf(name) != then.indexOf(name));
    }

    private synchronized SqlConnection sql() {
        if (isClosed) {
            throw DatabaseError.passing("the reading of " + log.capture.address() + " has ended");
        } else if (sql == null) {
            sql = log.connectForTap();
        }
        return sql;
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        if (sql != null) {
            sql.close();
        }
    }
}
