package dev.tenon.tools.databases;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.SqlServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The table t of a database, and an application that does what it likes to it. Its ids lie in 0 to {@link #IDS}. */
final class SimulatedTable {
    static final int IDS = 24;

    private static final int WRITERS = 2;
    private static final int TRANSACTIONS = 8;

    final SqlServer server;
    final String database;
    final boolean isPostgres;
    final boolean logsWholeRows;

    private final Random random;
    private final List<SimulatedColumn> columns;
    private int stamps;

    SimulatedTable(SqlServer server, boolean logsWholeRows, Random random) {
        this.server = server;
        this.database = server.freshDatabase();
        this.random = random;
        this.isPostgres = server instanceof PostgresServer;
        this.logsWholeRows = !isPostgres || logsWholeRows;
        this.columns = isPostgres ? SimulatedColumn.ofPostgres() : SimulatedColumn.ofMySql();
        if (isPostgres) {
            sql("CREATE TYPE mood AS ENUM ('calm', 'wild')");
        }
        create("t");
    }

    /** Those that a pipeline declares. */
    List<SimulatedColumn> columns() {
        return Stream.concat(columns.stream(), Stream.of(SimulatedColumn.optional()))
                .toList();
    }

    /** Starts some writers, whose transactions interleave. */
    CompletableFuture<Void> write() {
        return CompletableFuture.allOf(random.longs(WRITERS)
                .mapToObj(seed ->
                        CompletableFuture.runAsync(() -> write(new Random(seed)), task -> new Thread(task).start()))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Writes a text that no row has had to the row 0, which nothing else touches, and gives it. */
    String stamp() {
        String stamp = "stamp %d.".formatted(++stamps);
        sql("DELETE FROM t WHERE id = 0; INSERT INTO t (id, name) VALUES (0, '%s')".formatted(stamp));
        return stamp;
    }

    void truncate() {
        sql("TRUNCATE TABLE t");
    }

    /** Adds a column with a default, or drops it. */
    void toggle(String column) {
        sql((present().contains(column) ? "ALTER TABLE t DROP %s" : "ALTER TABLE t ADD %s int DEFAULT 7")
                .formatted(column));
    }

    /** Changes a column's values with its type. */
    void retype() {
        sql(
                isPostgres
                        ? "ALTER TABLE t ALTER price TYPE decimal(22, %d) USING price + 1".formatted(random.nextInt(5))
                        : "ALTER TABLE t MODIFY price decimal(22, %d)".formatted(random.nextInt(5)));
    }

    /** Writes the table anew with the same rows. */
    void rebuild() {
        sql(isPostgres ? "VACUUM FULL t" : "ALTER TABLE t FORCE");
    }

    /** Puts another table in its place, with some of its rows. */
    void swap() {
        String names = "id, " + namesOf(written());
        create("u");
        sql("INSERT INTO u (%s) SELECT %1$s FROM t WHERE id %% 3 <> %d".formatted(names, random.nextInt(3)));
        sql(isPostgres ? "DROP TABLE t; ALTER TABLE u RENAME TO t" : "RENAME TABLE t TO old, u TO t; DROP TABLE old");
    }

    /** The rows of {@code SELECT *} by their ids, as a pipeline with these columns should give them. */
    Map<Long, JsonNode> rows(List<SimulatedColumn> read) {
        Set<String> present = present();
        Map<Long, JsonNode> rows = new TreeMap<>();
        try (Connection connection = connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT * FROM t")) {
            while (row.next()) {
                ObjectNode values = SimulatedColumn.JSON.createObjectNode().put("id", row.getLong("id"));
                for (SimulatedColumn column : read) {
                    values.set(column.name(), column.expected(row, present));
                }
                rows.put(row.getLong("id"), values);
            }
        } catch (SQLException | IOException e) {
            throw new IllegalStateException(e);
        }
        return rows;
    }

    private Set<String> present() {
        return Set.copyOf(
                sql("SELECT column_name FROM information_schema.columns WHERE table_name = 't' AND table_schema = '%s'"
                                .formatted(isPostgres ? "public" : database))
                        .lines()
                        .toList());
    }

    private void create(String name) {
        sql("CREATE TABLE %s (id int PRIMARY KEY, %s)"
                .formatted(
                        name,
                        columns.stream()
                                .map(column -> column.name() + " " + column.definition())
                                .collect(Collectors.joining(", "))));
        if (isPostgres && logsWholeRows) {
            sql("ALTER TABLE %s REPLICA IDENTITY FULL".formatted(name));
        }
    }

    private void write(Random own) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (int i = 0; i < TRANSACTIONS; i++) {
                List<String> statements = Stream.generate(() -> statement(own))
                        .limit(1 + own.nextInt(5))
                        .toList();
                boolean commits = own.nextInt(8) > 0;
                try {
                    for (String text : statements) {
                        statement.execute(text);
                    }
                    statement.execute(commits ? "COMMIT" : "ROLLBACK");
                } catch (SQLException refused) {
                    // A key is taken, or the writers are in a deadlock.
                    if (!String.valueOf(refused.getSQLState()).matches("(23|40).*")) {
                        throw refused;
                    }
                    statement.execute("ROLLBACK");
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private String statement(Random own) {
        int id = 1 + own.nextInt(IDS);
        List<SimulatedColumn> written = written();
        SimulatedColumn one = written.get(own.nextInt(written.size()));
        String change = "UPDATE t SET %s = %s WHERE id ".formatted(one.name(), value(one, own));
        String insert = "INSERT INTO t (id, %s) VALUES (%d, %s)"
                .formatted(
                        namesOf(written),
                        id,
                        written.stream().map(column -> value(column, own)).collect(Collectors.joining(", ")));
        String delete = "DELETE FROM t WHERE id = " + id;
        return switch (own.nextInt(10)) {
            case 0, 1, 2 -> delete + "; " + insert;
            case 3 -> insert;
            case 4, 5 -> change + "= " + id;
            case 6 -> change + "BETWEEN %d AND %d".formatted(id, id + 6);
            case 7 ->
                delete + "; UPDATE t SET id = %d%s WHERE id = %d".formatted(id, movingAlong(own), 1 + own.nextInt(IDS));
            case 8 -> "SAVEPOINT s; " + change + "> 0; ROLLBACK TO SAVEPOINT s";
            default -> delete;
        };
    }

    /** Debezium sends a new key as an insert, so over Kafka a large value that the log leaves out stops the pipeline. */
    private String movingAlong(Random own) {
        return written().stream()
                .filter(column -> !logsWholeRows && column.reach() == SimulatedColumn.Reach.ALL)
                .map(column -> ", " + column.name() + " = " + value(column, own))
                .collect(Collectors.joining());
    }

    private static String value(SimulatedColumn column, Random own) {
        return own.nextInt(7) == 0 ? "NULL" : column.literal().apply(own);
    }

    private List<SimulatedColumn> written() {
        return columns.stream().filter(column -> column.literal() != null).toList();
    }

    private static String namesOf(List<SimulatedColumn> some) {
        return some.stream().map(SimulatedColumn::name).collect(Collectors.joining(", "));
    }

    private Connection connect() throws SQLException {
        Connection connection = server.connect(database);
        try (Statement statement = connection.createStatement()) {
            statement.execute(
                    isPostgres ? "SET TIME ZONE 'UTC'; SET deadlock_timeout = '20ms'" : "SET time_zone = '+00:00'");
        }
        return connection;
    }

    private String sql(String statements) {
        return server.sql(database, statements);
    }
}
