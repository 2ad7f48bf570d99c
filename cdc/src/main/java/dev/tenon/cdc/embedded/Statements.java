package dev.tenon.cdc.embedded;

import dev.tenon.cdc.DatabaseTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Tells what a statement in MySQL's log does to the rows of a table, where no row event says so. */
final class Statements {

    private Statements() {}

    /** Tokenises a statement, dropping MariaDB's SET STATEMENT ... FOR prefix. */
    static SqlWords parse(String sql) {
        SqlWords words = SqlWords.of(sql);
        return words.has(0, "SET", "STATEMENT") ? words.from(words.find("FOR") + 1) : words;
    }

    /**
     * Returns how a statement may have changed the rows of a captured table, if at all.
     *
     * @param database the database in which the statement ran
     * @param columns the names of the columns on which a feed's values depend
     */
    static Optional<TableDrift> onTable(
            SqlWords statement, String database, DatabaseTable table, List<String> columns) {
        String name = table.qualifiedName();
        SqlWords dropped = statement.from(statement.has(0, "DROP") ? 1 : 3);
        if ((statement.has(0, "DROP") || statement.has(0, "CREATE", "OR", "REPLACE"))
                && dropped.startsWithAny("DATABASE", "SCHEMA")) {
            boolean isOwn =
                    dropped.from(1).without("IF", "EXISTS").name("").get(1).equalsIgnoreCase(table.schema());
            return isOwn ? replaced(name) : Optional.empty();
        } else if (!statement.mentions(table, database)) {
            return Optional.empty();
        } else if (statement.has(0, "DROP", "TABLE")
                || statement.has(0, "DROP", "TABLES")
                || statement.has(0, "RENAME", "TABLE")
                || statement.has(0, "RENAME", "TABLES")
                || (statement.has(0, "CREATE", "OR", "REPLACE", "TABLE")
                        && statement.from(4).startsWith(table, database))) {
            return replaced(name);
        } else if (isAlterTable(statement)) {
            return onAlter(statement, database, table, columns);
        } else if (statement.has(0, "REPAIR")) {
            return drift(TableDrift.Kind.CHANGES, name + " has been repaired");
        }
        return writes(statement, database, table)
                ? drift(
                        statement.startsWithAny("INSERT", "REPLACE")
                                ? TableDrift.Kind.INSERTS
                                : TableDrift.Kind.CHANGES,
                        "a session whose binlog_format is not ROW has written to " + name)
                : Optional.empty();
    }

    /** Whether a statement may cause unlogged cascades from a table that another's foreign key refers to. */
    static boolean mayCascade(SqlWords statement, String database, DatabaseTable parent) {
        return statement.mentions(parent, database)
                && (writes(statement, database, parent)
                        || statement.has(0, "RENAME")
                        || (isAlterTable(statement) && AlterClauses.addsCascade(statement)));
    }

    static boolean isAlterTable(SqlWords statement) {
        return statement.has(0, "ALTER")
                && statement.from(1).without("ONLINE", "IGNORE").has(0, "TABLE");
    }

    private static boolean writes(SqlWords statement, String database, DatabaseTable table) {
        return statement.startsWithAny("INSERT", "REPLACE")
                ? statement
                        .from(1)
                        .without("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO")
                        .startsWith(table, database)
                : statement.startsWithAny("UPDATE", "DELETE", "WITH");
    }

    private static Optional<TableDrift> onAlter(
            SqlWords statement, String database, DatabaseTable table, List<String> columns) {
        String name = table.qualifiedName();
        SqlWords target = statement.from(statement.find("TABLE") + 1).without("IF", "EXISTS");
        boolean isOwn = target.startsWith(table, database);
        List<TableDrift> drifts = new ArrayList<>();
        if (isOwn && statement.from(1).without("ONLINE").has(0, "IGNORE")) {
            drifts.add(new TableDrift(TableDrift.Kind.CHANGES, "ALTER IGNORE may have removed rows of " + name));
        }
        SqlWords rest = target.from(target.nameLength());
        // MariaDB can say first how long it waits for its lock, in seconds that may have a fraction.
        SqlWords clauses = rest.has(0, "WAIT") ? rest.from(rest.has(2, ".") ? 4 : 2) : rest.without("NOWAIT");
        for (SqlWords clause : clauses.clauses()) {
            boolean renamesTable = clause.has(0, "RENAME") && !clause.from(1).startsWithAny("COLUMN", "INDEX", "KEY");
            boolean movesRows = clause.has(0, "EXCHANGE")
                    || clause.has(0, "IMPORT")
                    || clause.has(0, "CONVERT", "TABLE")
                    || clause.has(0, "CONVERT", "PARTITION");
            if (renamesTable) {
                replaced(name).ifPresent(drifts::add);
            } else if (movesRows) {
                drifts.add(new TableDrift(
                        TableDrift.Kind.INSERTS, name + " has exchanged rows with another table or a file"));
            } else if (isOwn) {
                AlterClauses.drift(clause, statement, name, columns).ifPresent(drifts::add);
            }
        }
        return drifts.stream().max(Comparator.comparing(TableDrift::kind));
    }

    private static Optional<TableDrift> replaced(String name) {
        return drift(TableDrift.Kind.INSERTS, name + " has been dropped, renamed or replaced");
    }

    private static Optional<TableDrift> drift(TableDrift.Kind kind, String cause) {
        return Optional.of(new TableDrift(kind, cause));
    }
}
