package dev.tenon.cdc;

import dev.tenon.cdc.TableDrift.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Tells what a statement in MySQL's log does to the rows of a table, where no row event says so. */
final class Statements {
    // The words with which the clauses of ALTER TABLE begin.
    private static final String[] INDEXES = {
        "INDEX", "KEY", "UNIQUE", "PRIMARY", "CONSTRAINT", "FOREIGN", "FULLTEXT", "SPATIAL", "CHECK"
    };
    private static final String[] HARMLESS = """
            ALGORITHM ALTER ANALYZE CHECK COALESCE DISABLE ENABLE FORCE LOCK OPTIMIZE ORDER PARTITION REBUILD REMOVE
            SECONDARY_LOAD SECONDARY_UNLOAD WITH WITHOUT""".split("\\s");
    private static final String[] OPTIONS = """
            AUTO_INCREMENT AUTOEXTEND_SIZE AVG_ROW_LENGTH CHAR CHARACTER CHARSET CHECKSUM COLLATE COMMENT COMPRESSION
            DEFAULT DELAY_KEY_WRITE ENCRYPTED ENCRYPTION ENCRYPTION_KEY_ID ENGINE KEY_BLOCK_SIZE MAX_ROWS MIN_ROWS
            PACK_KEYS PAGE_CHECKSUM PAGE_COMPRESSED PAGE_COMPRESSION_LEVEL ROW_FORMAT SECONDARY_ENGINE
            STATS_AUTO_RECALC STATS_PERSISTENT STATS_SAMPLE_PAGES TABLESPACE TRANSACTIONAL""".split("\\s");

    private Statements() {}

    /** Tokenises a statement, dropping MariaDB's SET STATEMENT ... FOR prefix. */
    static SqlTokens parse(String sql) {
        SqlTokens tokens = SqlTokens.of(sql);
        return tokens.has(0, "SET", "STATEMENT") ? tokens.from(tokens.find("FOR") + 1) : tokens;
    }

    /** Returns how a statement, run in {@code database}, may have changed these columns of a captured table. */
    static Optional<TableDrift> onTable(
            SqlTokens statement, String database, DatabaseTable table, List<String> columns) {
        String name = table.qualifiedName();
        SqlTokens dropped = statement.from(statement.has(0, "DROP") ? 1 : 3);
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
            return Kind.CHANGES.of("%s has been repaired", name);
        }
        Kind kind = statement.startsWithAny("INSERT", "REPLACE") ? Kind.INSERTS : Kind.CHANGES;
        return writes(statement, database, table)
                ? kind.of("a session whose binlog_format is not ROW has written to %s", name)
                : Optional.empty();
    }

    /** Whether a statement may cause unlogged cascades from a table that another's foreign key refers to. */
    static boolean mayCascade(SqlTokens statement, String database, DatabaseTable parent) {
        return statement.mentions(parent, database)
                && (writes(statement, database, parent)
                        || statement.has(0, "RENAME")
                        || (isAlterTable(statement) && addsCascade(statement)));
    }

    static boolean isAlterTable(SqlTokens statement) {
        return statement.has(0, "ALTER")
                && statement.from(1).without("ONLINE", "IGNORE").has(0, "TABLE");
    }

    private static boolean writes(SqlTokens statement, String database, DatabaseTable table) {
        return statement.startsWithAny("INSERT", "REPLACE")
                ? statement
                        .from(1)
                        .without("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO")
                        .startsWith(table, database)
                : statement.startsWithAny("UPDATE", "DELETE", "WITH");
    }

    private static Optional<TableDrift> onAlter(
            SqlTokens statement, String database, DatabaseTable table, List<String> columns) {
        String name = table.qualifiedName();
        SqlTokens target = statement.from(statement.find("TABLE") + 1).without("IF", "EXISTS");
        boolean isOwn = target.startsWith(table, database);
        List<TableDrift> drifts = new ArrayList<>();
        if (isOwn && statement.from(1).without("ONLINE").has(0, "IGNORE")) {
            drifts.add(new TableDrift(Kind.CHANGES, "ALTER IGNORE may have removed rows of " + name));
        }
        SqlTokens rest = target.from(target.nameLength());
        // MariaDB can say first how long it waits for its lock, in seconds that may have a fraction.
        SqlTokens clauses = rest.has(0, "WAIT") ? rest.from(rest.has(2, ".") ? 4 : 2) : rest.without("NOWAIT");
        for (SqlTokens clause : clauses.clauses()) {
            boolean renamesTable = clause.has(0, "RENAME") && !clause.from(1).startsWithAny("COLUMN", "INDEX", "KEY");
            boolean movesRows = clause.has(0, "EXCHANGE")
                    || clause.has(0, "IMPORT")
                    || clause.has(0, "CONVERT", "TABLE")
                    || clause.has(0, "CONVERT", "PARTITION");
            if (renamesTable) {
                replaced(name).ifPresent(drifts::add);
            } else if (movesRows) {
                drifts.add(new TableDrift(Kind.INSERTS, name + " has exchanged rows with another table or a file"));
            } else if (isOwn) {
                onClause(clause, statement, name, columns).ifPresent(drifts::add);
            }
        }
        return drifts.stream().max(Comparator.comparing(TableDrift::kind));
    }

    private static Optional<TableDrift> replaced(String name) {
        return Kind.INSERTS.of("%s has been dropped, renamed or replaced", name);
    }

    /** Returns how a clause of ALTER TABLE may have changed these columns. Any clause not known to be harmless may. */
    private static Optional<TableDrift> onClause(
            SqlTokens clause, SqlTokens statement, String table, List<String> columns) {
        if (clause.has(0, "DROP", "PARTITION") || clause.startsWithAny("TRUNCATE", "DISCARD")) {
            return Kind.CHANGES.of("a partition of %s has been dropped or truncated", table);
        } else if (addsCascade(clause)) {
            return Kind.VALUES.of("%s has gained a foreign key that changes its rows", table);
        } else if (clause.has(0, "CONVERT", "TO") || redefines(clause, columns)) {
            return Kind.VALUES.of("the columns of %s have changed", table);
        }
        return keepsRows(clause, statement)
                ? Optional.empty()
                : Kind.CHANGES.of("%s has been altered in a way that may have changed or removed rows", table);
    }

    private static boolean addsCascade(SqlTokens tokens) {
        return tokens.contains("REFERENCES") && (tokens.contains("CASCADE") || tokens.contains("SET", "NULL"));
    }

    private static boolean redefines(SqlTokens clause, List<String> columns) {
        SqlTokens rest = clause.from(1);
        List<SqlTokens.Token> names;
        if (clause.has(0, "ADD", "PERIOD", "FOR")
                || (clause.has(0, "ADD") && rest.startsWithAny(INDEXES) && rest.contains("PRIMARY", "KEY"))) {
            // Its columns become NOT NULL, and outside strict mode each NULL becomes zero or empty.
            names = rest.from(rest.find("(") + 1).tokens();
        } else if (!isOnColumnOrIndex(clause) || rest.startsWithAny(INDEXES) || rest.has(0, "PARTITION")) {
            return false;
        } else {
            SqlTokens defined = rest.without("COLUMN", "IF", "NOT", "EXISTS");
            // The column's name comes first, and with CHANGE or RENAME a second one follows.
            int count = clause.has(0, "RENAME") ? 3 : clause.has(0, "CHANGE") ? 2 : 1;
            names = defined.has(0, "(")
                    ? defined.tokens()
                    : defined.tokens().stream().limit(count).toList();
        }
        return names.stream()
                .anyMatch(name -> columns.stream().anyMatch(column -> ColumnMapping.areAlike(column, name.text())));
    }

    private static boolean isOnColumnOrIndex(SqlTokens clause) {
        return clause.startsWithAny("ADD", "CHANGE", "DROP", "MODIFY", "RENAME");
    }

    private static boolean keepsRows(SqlTokens clause, SqlTokens statement) {
        if (clause.has(0, "REORGANIZE")) {
            // New ranges must cover the old ones, but new lists may leave values out, whose rows are then deleted.
            return statement.contains("VALUES", "LESS", "THAN");
        } else if (clause.startsWithAny(OPTIONS)) {
            return !clause.contains("ENGINE")
                    || clause.from(clause.find("ENGINE") + 1).without("=").tokens().stream()
                            .limit(1)
                            .anyMatch(engine -> engine.text().matches("(?i)InnoDB|MyISAM|Aria"));
        }
        // Commas also separate partition names and ORDER BY columns, so this "clause" may be the rest of a list.
        boolean continuesList = clause.tokens().size() <= 1 || clause.from(1).startsWithAny("INTO", "ASC", "DESC");
        return continuesList || isOnColumnOrIndex(clause) || clause.startsWithAny(HARMLESS);
    }
}
