package dev.tenon.cdc;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What PostgreSQL's catalog says of a table and of its partitions or children.
 *
 * @param members the table itself comes first
 * @param uniqueKeys the columns of each index that keeps all its rows apart at every moment
 */
record PostgresTable(
        DatabaseTable name, List<Member> members, List<Attribute> attributes, List<List<String>> uniqueKeys) {
    private static final String SEPARATOR = "\u0001";
    private static final String INDEX_COLUMNS = """
            SELECT string_agg(attname, chr(1) ORDER BY attnum) FROM pg_attribute
            WHERE attrelid = i.indrelid AND attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])""";
    private static final String MEMBERS = """
            WITH RECURSIVE member(oid, parent, since) AS (
              SELECT ?::oid, 0::oid, ''
              UNION SELECT inhrelid, inhparent, pg_inherits.xmin::text FROM pg_inherits JOIN member ON inhparent = oid)
            SELECT DISTINCT ON (parent <> 0, c.oid) c.oid, parent, since, nspname, relname, relkind, relpersistence,
              relfilenode, relreplident,
              (SELECT (%s) FROM pg_index i WHERE indrelid = c.oid AND indisvalid AND indimmediate
                AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END),
              (SELECT indimmediate FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indisvalid),
              pg_has_role(relowner, 'USAGE')
            FROM member JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relpersistence <> 't' ORDER BY parent <> 0, c.oid, parent""".formatted(INDEX_COLUMNS);
    private static final String UNIQUE_KEYS = """
            SELECT (%s) FROM pg_index i WHERE indrelid = ?::oid AND indisunique AND indisvalid AND indimmediate
              AND indpred IS NULL AND indexprs IS NULL ORDER BY NOT indisprimary, indexrelid""".formatted(INDEX_COLUMNS);
    private static final String ATTRIBUTES = """
            SELECT attname, attnum, atttypid, a.xmin, attgenerated, CASE WHEN attgenerated <> '' THEN adbin::text END,
              has_column_privilege(attrelid, attnum, 'SELECT')
            FROM pg_attribute a LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";

    /**
     * The table, or a partition or child of it.
     *
     * @param since the transaction that attached it
     * @param identity the columns by which the log names its rows, unless it logs them whole
     */
    record Member(
            String oid,
            String parent,
            String since,
            DatabaseTable name,
            String kind,
            boolean isLogged,
            String file,
            String identityKind,
            List<String> identity,
            PrimaryKey primaryKey,
            boolean isOwned) {
        boolean isPartitioned() {
            return kind.equals("p");
        }

        boolean isForeign() {
            return kind.equals("f");
        }

        boolean logsWholeRows() {
            return identityKind.equals("f");
        }
    }

    /** The kind of a table's primary key. A deferrable one cannot serve as the replica identity. */
    enum PrimaryKey {
        NONE,
        DEFERRABLE,
        IMMEDIATE
    }

    /**
     * A column.
     *
     * @param version changes whenever it is altered
     * @param generation {@code s} for a stored generated column, {@code v} for a virtual one, and else empty
     * @param expression the parse tree of a generated column's expression
     */
    record Attribute(
            String name,
            int number,
            String type,
            String version,
            String generation,
            String expression,
            boolean isReadable) {
        boolean isGenerated() {
            return !generation.isEmpty();
        }
    }

    static Optional<PostgresTable> read(SqlConnection sql, DatabaseTable name) {
        String oid = DatabaseCatalog.oid(sql, name);
        List<Member> members = oid.isEmpty()
                ? List.of()
                : sql.rows(MEMBERS, oid).stream().map(row -> member(name, row)).toList();
        if (members.isEmpty()) {
            return Optional.empty();
        }
        List<Attribute> attributes = sql.rows(ATTRIBUTES, oid).stream()
                .map(row -> new Attribute(
                        row.get(0),
                        Integer.parseInt(row.get(1)),
                        row.get(2),
                        row.get(3),
                        row.get(4),
                        row.get(5),
                        row.get(6).equals("t")))
                .toList();
        boolean hasChildren = members.size() > 1 && !members.get(0).isPartitioned();
        List<List<String>> uniqueKeys = hasChildren
                ? List.of()
                : sql.column(UNIQUE_KEYS, oid).stream()
                        .map(PostgresTable::split)
                        .toList();
        return Optional.of(new PostgresTable(name, members, attributes, uniqueKeys));
    }

    private static Member member(DatabaseTable root, List<String> row) {
        return new Member(
                row.get(0),
                row.get(1),
                row.get(2),
                root.sibling(row.get(3), row.get(4)),
                row.get(5),
                row.get(6).equals("p"),
                row.get(7),
                row.get(8),
                split(row.get(9)),
                row.get(10).isEmpty()
                        ? PrimaryKey.NONE
                        : row.get(10).equals("t") ? PrimaryKey.IMMEDIATE : PrimaryKey.DEFERRABLE,
                row.get(11).equals("t"));
    }

    static List<String> split(String names) {
        return names.isEmpty() ? List.of() : List.of(names.split(SEPARATOR, -1));
    }

    static String array(Collection<String> numbers) {
        return "{" + String.join(",", numbers) + "}";
    }

    /** Returns the OIDs of some tables and of their partitions or children, as an array literal. */
    static String memberOids(Collection<PostgresTable> tables) {
        return array(tables.stream()
                .flatMap(table -> table.members.stream().map(Member::oid))
                .toList());
    }

    Member root() {
        return members.get(0);
    }

    boolean hasChildren() {
        return members.size() > 1 && !root().isPartitioned();
    }

    /** The members that hold rows. */
    List<Member> leaves() {
        return members.stream().filter(member -> !member.isPartitioned()).toList();
    }

    /** A member, and the partitioned tables above it. */
    List<Member> withAncestors(Member member) {
        List<Member> line = new ArrayList<>(List.of(member));
        members.stream()
                .filter(above -> above.isPartitioned() && above.oid().equals(member.parent()))
                .forEach(above -> line.addAll(withAncestors(above)));
        return line;
    }

    List<String> columns() {
        return attributes.stream().map(Attribute::name).toList();
    }

    List<Attribute> named(List<String> names) {
        List<String> matched = ColumnMapping.matches(names, columns());
        return attributes.stream()
                .filter(attribute -> matched.contains(attribute.name()))
                .toList();
    }

    /** Returns the columns that the log must have to give these. A generated column needs its inputs. */
    List<String> logged(List<Attribute> wanted) {
        return wanted.stream()
                .flatMap(column -> column.isGenerated()
                        ? attributes.stream()
                                .filter(input -> GeneratedColumn.inputsOf(column.expression())
                                        .contains(input.number()))
                        : Stream.of(column))
                .map(Attribute::name)
                .distinct()
                .toList();
    }
}
