package dev.tenon.cdc.embedded;

import dev.tenon.engine.decode.FieldNames;
import java.util.List;
import java.util.Optional;

/** Tells what a clause of ALTER TABLE does to its table's rows. One that is not known to be harmless may change them. */
final class AlterClauses {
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

    private AlterClauses() {}

    /**
     * Returns how one clause may have changed the table's rows, if at all.
     *
     * @param columns the names of the columns on which the feed's values depend
     */
    static Optional<TableDrift> drift(SqlWords clause, SqlWords statement, String table, List<String> columns) {
        if (clause.has(0, "DROP", "PARTITION") || clause.startsWithAny("TRUNCATE", "DISCARD")) {
            return drift(TableDrift.Kind.CHANGES, "a partition of %s has been dropped or truncated", table);
        } else if (addsCascade(clause)) {
            return drift(TableDrift.Kind.VALUES, "%s has gained a foreign key that changes its rows", table);
        } else if (clause.has(0, "CONVERT", "TO") || redefines(clause, columns)) {
            return drift(TableDrift.Kind.VALUES, "the columns of %s have changed", table);
        }
        return keepsRows(clause, statement)
                ? Optional.empty()
                : drift(
                        TableDrift.Kind.CHANGES,
                        "%s has been altered in a way that may have changed or removed rows",
                        table);
    }

    static boolean addsCascade(SqlWords words) {
        return words.contains("REFERENCES") && (words.contains("CASCADE") || words.contains("SET", "NULL"));
    }

    private static boolean redefines(SqlWords clause, List<String> columns) {
        SqlWords rest = clause.from(1);
        List<SqlWords.Word> names;
        if (clause.has(0, "ADD", "PERIOD", "FOR")
                || (clause.has(0, "ADD") && rest.startsWithAny(INDEXES) && rest.contains("PRIMARY", "KEY"))) {
            // Its columns become NOT NULL, and outside strict mode each NULL becomes zero or empty.
            names = rest.from(rest.find("(") + 1).words();
        } else if (!isOnColumnOrIndex(clause) || rest.startsWithAny(INDEXES) || rest.has(0, "PARTITION")) {
            return false;
        } else {
            SqlWords defined = rest.without("COLUMN", "IF", "NOT", "EXISTS");
            // The column's name comes first, and with CHANGE or RENAME a second one follows.
            int count = clause.has(0, "RENAME") ? 3 : clause.has(0, "CHANGE") ? 2 : 1;
            names = defined.has(0, "(")
                    ? defined.words()
                    : defined.words().stream().limit(count).toList();
        }
        return names.stream()
                .anyMatch(name -> columns.stream().anyMatch(column -> FieldNames.match(column, name.text())));
    }

    private static boolean isOnColumnOrIndex(SqlWords clause) {
        return clause.startsWithAny("ADD", "CHANGE", "DROP", "MODIFY", "RENAME");
    }

    private static boolean keepsRows(SqlWords clause, SqlWords statement) {
        if (clause.has(0, "REORGANIZE")) {
            // New ranges must cover the old ones, but new lists may leave values out, whose rows are then deleted.
            return statement.contains("VALUES", "LESS", "THAN");
        } else if (clause.startsWithAny(OPTIONS)) {
            return !clause.contains("ENGINE")
                    || clause.from(clause.find("ENGINE") + 1).without("=").words().stream()
                            .limit(1)
                            .anyMatch(engine -> engine.text().matches("(?i)InnoDB|MyISAM|Aria"));
        }
        // Commas also separate partition names and ORDER BY columns, so this "clause" may be the rest of a list.
        boolean continuesList = clause.words().size() <= 1 || clause.from(1).startsWithAny("INTO", "ASC", "DESC");
        return continuesList || isOnColumnOrIndex(clause) || clause.startsWithAny(HARMLESS);
    }

    private static Optional<TableDrift> drift(TableDrift.Kind kind, String cause, String table) {
        return Optional.of(new TableDrift(kind, cause.replace("%s", table)));
    }
}
