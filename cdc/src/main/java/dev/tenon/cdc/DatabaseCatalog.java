package dev.tenon.cdc;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.TableShape;
import dev.tenon.core.value.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a table's columns and key from its database's catalog. */
final class DatabaseCatalog {
    private static final String POSTGRES_COLUMNS = """
            SELECT a.attname, coalesce(base.typname, t.typname), coalesce(base.typcategory, t.typcategory), a.attndims
            FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
            WHERE a.attrelid = ?::oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = '' ORDER BY a.attnum""";
    private static final String POSTGRES_KEY = """
            SELECT a.attname FROM pg_index i, unnest(i.indkey) WITH ORDINALITY k(attnum, place), pg_attribute a
            WHERE i.indrelid = ?::oid AND i.indisprimary AND a.attrelid = i.indrelid AND a.attnum = k.attnum
            AND k.place <= i.indnkeyatts ORDER BY k.place""";
    private static final String MYSQL_COLUMNS = """
            SELECT column_name, data_type, column_type, table_schema, table_name FROM information_schema.columns
            JOIN information_schema.tables USING (table_schema, table_name)
            WHERE table_schema = ? AND table_name = ? AND table_type <> 'VIEW' ORDER BY ordinal_position""";
    private static final String MYSQL_KEY = """
            SELECT column_name FROM information_schema.statistics
            WHERE table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index""";

    private DatabaseCatalog() {}

    /** Returns a table's columns and primary key, or empty if there is no such table. */
    static Optional<TableShape> shape(SqlConnection sql, DatabaseTable table) {
        return sql.address().isPostgres() ? inPostgres(sql, table) : inMySql(sql, table);
    }

    static String missing(DatabaseTable table) {
        DatabaseAddress address = table.address();
        String grant = "\n  or, if the user may not see it: GRANT SELECT ON %s TO %s;"
                .formatted(table.quotedName(), address.quote(address.user()));
        return "%s has no table %s\n  check its name, whose case counts; a view cannot be read%s"
                .formatted(address, table.qualifiedName(), address.isPostgres() ? "" : grant);
    }

    /** Returns a PostgreSQL table's OID, or an empty string if there is no such table. */
    static String oid(SqlConnection sql, DatabaseTable table) {
        return sql.value(
                "SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE nspname = ? AND relname = ? AND relkind IN ('r', 'p')",
                table.schema(),
                table.table());
    }

    private static Optional<TableShape> inPostgres(SqlConnection sql, DatabaseTable table) {
        String oid = oid(sql, table);
        if (oid.isEmpty()) {
            return Optional.empty();
        }
        List<List<String>> rows = sql.rows(POSTGRES_COLUMNS, oid);
        Map<String, Type> nestedTypes = new HashMap<>();
        for (List<String> row : rows) {
            // An array's type is named for its element, with an underscore in front. Money is printed with its unit.
            if (row.get(2).equals("A") && !row.get(1).equals("_money") && Integer.parseInt(row.get(3)) <= 1) {
                nestedTypes.put(row.get(0), Type.array(postgresType(row.get(1).substring(1))));
            }
        }
        List<Column> columns = rows.stream()
                .map(row -> Column.of(row.get(0), row.get(2).equals("A") ? Type.JSON : postgresType(row.get(1))))
                .toList();
        return Optional.of(new TableShape(columns, sql.column(POSTGRES_KEY, oid), nestedTypes));
    }

    private static Type postgresType(String name) {
        return switch (name) {
            case "int2", "int4", "int8", "oid" -> Type.LONG;
            case "float4", "float8" -> Type.DOUBLE;
            case "numeric", "money" -> Type.DECIMAL;
            case "bool" -> Type.BOOLEAN;
            case "timestamp", "timestamptz" -> Type.TIMESTAMP;
            case "date" -> Type.DATE;
            case "json", "jsonb", "hstore", "point" -> Type.JSON;
            default -> Type.STRING;
        };
    }

    private static Optional<TableShape> inMySql(SqlConnection sql, DatabaseTable table) {
        List<Column> columns = sql.rows(MYSQL_COLUMNS, table.schema(), table.table()).stream()
                .filter(row -> table.isNamed(row.get(3), row.get(4)))
                .map(row -> Column.of(row.get(0), mySqlType(row.get(1), row.get(2))))
                .toList();
        return columns.isEmpty()
                ? Optional.empty()
                : Optional.of(new TableShape(columns, sql.column(MYSQL_KEY, table.schema(), table.table())));
    }

    private static Type mySqlType(String name, String definition) {
        if (definition.equals("tinyint(1)") || definition.equals("bit(1)")) {
            return Type.BOOLEAN;
        }
        return switch (name) {
            case "tinyint", "smallint", "mediumint", "int", "year" -> Type.LONG;
            case "bigint" -> definition.contains("unsigned") ? Type.DECIMAL : Type.LONG;
            case "float", "double" -> Type.DOUBLE;
            case "decimal" -> Type.DECIMAL;
            case "datetime", "timestamp" -> Type.TIMESTAMP;
            case "date" -> Type.DATE;
            case "json" -> Type.JSON;
            default -> Type.STRING;
        };
    }
}
