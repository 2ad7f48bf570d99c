package dev.tenon.cdc;

import dev.tenon.cdc.PgOutput.Cell;
import dev.tenon.state.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A generated column that PostgreSQL does not log. Tenon has the database compute it from the logged columns. */
record GeneratedColumn(
        SqlConnection sql,
        PgOutput.Attribute attribute,
        String type,
        String expression,
        String table,
        List<Input> inputs,
        List<Input> primaryKey,
        boolean mayEvaluate) {
    private static final Pattern INPUT = Pattern.compile(":varattno (-?\\d+)");
    private static final Pattern FUNCTION = Pattern.compile(":(?:op)?funcid (\\d+)");
    private static final int READ_TRIES = 3;
    private static final long READ_PAUSE_MICROS = 20_000;

    /** A domain's checks have been made already, so values are cast to its base type. */
    private static final String COLUMNS = """
            SELECT attname, attnum, atttypid, atttypmod,
              CASE WHEN typbasetype = 0 THEN format_type(atttypid, atttypmod) ELSE format_type(typbasetype, typtypmod) END,
              CASE WHEN attcollation <> 0 THEN ' COLLATE ' || attcollation::regcollation END,
              CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END, adbin::text, attrelid::regclass,
              EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey))
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";

    /** A column of the table, with its index among the logged columns, or a negative index if it is not logged. */
    record Input(String quotedName, String type, String collation, int index) {
        String literal(List<Cell> row) {
            String text = row.get(index).string();
            String value =
                    text == null ? "NULL" : "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
            return "CAST(%s AS %s)".formatted(value, type);
        }
    }

    private static GeneratedColumn of(
            SqlConnection sql, PgOutput.Relation relation, List<String> own, List<List<String>> columns) {
        Set<Integer> numbers = inputsOf(own.get(7));
        List<Input> inputs = new ArrayList<>();
        List<Input> primaryKey = new ArrayList<>();
        for (List<String> column : columns) {
            Input input =
                    new Input(sql.quote(column.get(0)), column.get(4), column.get(5), relation.indexOf(column.get(0)));
            if (numbers.contains(Integer.valueOf(column.get(1)))) {
                inputs.add(input);
            }
            if (column.get(9).equals("t")) {
                primaryKey.add(input);
            }
        }
        // A function that another user can rewrite would run with the rights of this one.
        List<String> functions = FUNCTION.matcher(own.get(7))
                .results()
                .map(found -> found.group(1))
                .toList();
        boolean mayEvaluate = inputs.size() == numbers.size()
                && !sql.isTrue(
                        "SELECT true FROM pg_proc p JOIN pg_roles r ON r.oid = proowner WHERE p.oid = ANY (?::oid[]) AND NOT rolsuper AND rolname <> current_user",
                        PostgresTable.array(functions));
        PgOutput.Attribute attribute = new PgOutput.Attribute(
                own.get(0), Integer.parseUnsignedInt(own.get(2)), Integer.parseInt(own.get(3)), false);
        return new GeneratedColumn(sql, attribute, own.get(4), own.get(6), own.get(8), inputs, primaryKey, mayEvaluate);
    }

    /** Returns the generated columns that a table has now and that its logged changes lack. */
    static List<GeneratedColumn> of(SqlConnection sql, PgOutput.Relation relation) {
        List<List<String>> columns = sql.rows(COLUMNS, Integer.toUnsignedString(relation.oid()));
        return columns.stream()
                .filter(column -> !column.get(6).isEmpty() && relation.indexOf(column.get(0)) < 0)
                .map(column -> of(sql, relation, column, columns))
                .toList();
    }

    /** The numbers of the columns that the tree of an expression reads. */
    static Set<Integer> inputsOf(String tree) {
        return INPUT.matcher(tree)
                .results()
                .map(found -> Integer.valueOf(found.group(1)))
                .collect(Collectors.toSet());
    }

    /** Whether every column that this one is generated from is logged, and its index passes a test. */
    boolean allInputs(IntPredicate test) {
        return inputs.stream().allMatch(input -> input.index() >= 0 && test.test(input.index()));
    }

    /** Computes the value for a logged row. It is absent unless the log has all of the expression's inputs. */
    Cell evaluate(List<Cell> row) {
        if (!mayEvaluate || !allInputs(index -> !row.get(index).isAbsent())) {
            return Cell.ABSENT;
        }
        String values = inputs.stream()
                .map(input -> input.literal(row) + input.collation() + " AS " + input.quotedName())
                .collect(Collectors.joining(", "));
        return ask("SELECT CAST((%s) AS %s) FROM (SELECT %s) logged".formatted(expression, type, values));
    }

    /** Reads the value from the table. It is absent unless the row is still as this transaction left it. */
    Cell read(List<Cell> row, String transaction) {
        if (primaryKey.isEmpty()
                || primaryKey.stream()
                        .anyMatch(input ->
                                input.index() < 0 || row.get(input.index()).isAbsent())) {
            return Cell.ABSENT;
        }
        String key = primaryKey.stream()
                .map(input -> input.quotedName() + " = " + input.literal(row))
                .collect(Collectors.joining(" AND "));
        String query = "SELECT %s FROM %s WHERE xmin = '%s'::xid AND %s"
                .formatted(sql.quote(attribute.name()), table, transaction, key);
        Cell cell = ask(query);
        // A commit is in the log a moment before other sessions see it.
        for (int tries = 1; tries < READ_TRIES && cell.isAbsent(); tries++) {
            Clock.SYSTEM.sleep(READ_PAUSE_MICROS);
            cell = ask(query);
        }
        return cell;
    }

    private Cell ask(String query) {
        try {
            List<List<@Nullable String>> rows = sql.run(query);
            return rows.isEmpty() ? Cell.ABSENT : Cell.of(rows.get(0).get(0));
        } catch (DatabaseError error) {
            // The table has been altered since, unless the connection has been lost.
            if (!sql.isOpen()) {
                throw DatabaseError.passing(sql.address() + ": the connection has been lost");
            }
            return Cell.ABSENT;
        }
    }
}
