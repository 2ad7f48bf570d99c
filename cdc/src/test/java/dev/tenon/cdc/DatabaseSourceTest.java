package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.SqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A database table as a source gives each insert once, and stops at whatever else happens to its rows. */
class DatabaseSourceTest {
    private SqlServer server;
    private String kind;
    private String database;

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mysql"})
    void itStopsAtAChangeOfWhatItReadsUnlessTheseAreSkipped(String product) {
        use(product);
        sql("CREATE TABLE orders (id int PRIMARY KEY, n int, other int)", "INSERT INTO orders VALUES (1, 1, 0)");
        if (product.equals("postgres")) {
            sql("ALTER TABLE orders REPLICA IDENTITY FULL");
        }
        try (Rig rig = new Rig(Rig.source(kind, server.url(database), "orders")).start()) {
            rig.numbersUpTo(1);
            sql("UPDATE orders SET other = 1", "UPDATE orders SET id = 9", "INSERT INTO orders VALUES (2, 2, 0)");
            rig.numbersUpTo(2);

            sql(
                    "BEGIN",
                    "INSERT INTO orders VALUES (3, 3, 0)",
                    "UPDATE orders SET n = -n",
                    "INSERT INTO orders VALUES (4, 4, 0)",
                    "COMMIT");
            assertThat(rig.awaitPause()).contains("orders has been updated", "skip-changes: true");
            assertThat(rig.numbers()).containsExactly(1L, 2L, 3L);
            rig.resume();
            rig.numbersUpTo(4);

            sql("DELETE FROM orders WHERE id = 2");
            assertThat(rig.awaitPause()).contains("has been deleted");
            rig.resume();
            sql("TRUNCATE TABLE orders");
            assertThat(rig.awaitPause()).contains("has been truncated");
            assertThat(rig.numbers()).containsExactly(1L, 2L, 3L, 4L);

            try (Rig skipping = rig.next(text -> text.replace("orders}", "orders, skip-changes: true}"))) {
                skipping.resume();
                sql(
                        "INSERT INTO orders VALUES (5, 5, 0)",
                        "UPDATE orders SET n = 0",
                        "INSERT INTO orders VALUES (6, 6, 0)");
                assertThat(skipping.start().numbersUpTo(6)).containsExactly(5L, 6L);
                assertThat(skipping.engine.status().sources().get("s").duplicate())
                        .isZero();
                skipping.drop();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mysql", "mariadb"})
    void itNeitherLosesNorRepeatsARowWhileTablesTakeSnapshots(String product) throws Exception {
        use(product);
        sql(
                "CREATE TABLE orders (n int PRIMARY KEY)",
                "CREATE TABLE t (id int PRIMARY KEY, v int)",
                "CREATE TABLE added (id int PRIMARY KEY)",
                "INSERT INTO t VALUES (1, 1)",
                "INSERT INTO added VALUES (1)");
        String text = """
                name: %s
                sources:
                  s: {columns: {n: long, one: {type: long, expr: "1"}}, from: {%s: {url: "%s", table: orders}}}
                tables:
                  t: {from: {%2$s: {url: "%3$s", table: t}}}
                query: SELECT s.n FROM s JOIN t ON t.id = s.one
                """.formatted(Rig.newName(), kind, server.url(database));
        AtomicBoolean isWriting = new AtomicBoolean(true);
        CompletableFuture<Integer> inserted = CompletableFuture.supplyAsync(() -> insertWhile(isWriting));
        List<Long> numbers = new ArrayList<>();
        try (Rig first = new Rig(text).start()) {
            first.numbersUpTo(1);
            long loadId = first.loadId();
            first.askForSnapshot();
            first.await(
                    "the snapshot",
                    () -> first.loadId() > loadId
                            && first.engine.status().tables().get("t").ready());
            String added =
                    "  a: {from: {%s: {url: \"%s\", table: added}}}\nquery".formatted(kind, server.url(database));
            try (Rig rig = first.next(old -> old.replace("query", added)).start()) {
                rig.await(
                        "the added table's snapshot",
                        () -> rig.engine.status().tables().get("a").ready());
                isWriting.set(false);
                int count = inserted.get();
                sql("INSERT INTO added VALUES (2)", "INSERT INTO orders VALUES (0)");
                rig.await("all results", () -> first.results.size() + rig.results.size() > count);
                numbers.addAll(first.numbers());
                numbers.addAll(rig.numbersUpTo(0));

                assertThat(numbers.stream().sorted())
                        .containsExactlyElementsOf(
                                LongStream.rangeClosed(0, count).boxed().toList());
                assertThat(rig.engine.status().tables().get("a").table().keys()).isEqualTo(2);
                rig.drop();
            }
        } finally {
            isWriting.set(false);
        }
    }

    @Test
    void onlyAColumnThatTheQueryUsesMustBeInEveryRow() {
        use("postgres");
        sql("CREATE TABLE orders (id int PRIMARY KEY, n int, unused int)", "INSERT INTO orders VALUES (1, 1)");
        Rig first =
                new Rig(Rig.source(kind, server.url(database), "orders").replace("columns: {n: long}, ", "")).start();
        first.numbersUpTo(1);
        sql("ALTER TABLE orders DROP unused", "INSERT INTO orders VALUES (2, 2)");
        first.numbersUpTo(2);
        first.close();
        sql("INSERT INTO orders VALUES (3, 3)", "ALTER TABLE orders ADD added int");
        sql("ALTER TABLE orders RENAME n TO m", "INSERT INTO orders VALUES (4, 4)");
        sql("ALTER TABLE orders RENAME m TO n", "INSERT INTO orders VALUES (5, 5)");
        try (Rig rig = first.next().start()) {
            assertThat(rig.awaitPause()).contains("while it had no column n");
            rig.resume();

            assertThat(rig.numbersUpTo(5)).containsExactly(3L, 5L);
            assertThat(rig.others).singleElement().asString().contains("has no column n");
            rig.drop();
        }
    }

    @Test
    void aNewPartitionIsReadButOneThatBringsRowsOrALostSlotStopsIt() {
        use("postgres");
        sql(
                "CREATE TABLE orders (n int PRIMARY KEY, other int) PARTITION BY LIST (n)",
                "CREATE TABLE one PARTITION OF orders FOR VALUES IN (1); INSERT INTO orders VALUES (1)",
                "CREATE TABLE three (LIKE orders); INSERT INTO three VALUES (3)");
        try (Rig rig = new Rig(Rig.source(kind, server.url(database), "orders")).start()) {
            rig.numbersUpTo(1);
            sql(
                    "UPDATE orders SET other = 1",
                    "CREATE TABLE rest PARTITION OF orders FOR VALUES IN (2, 4, 5, 6)",
                    "INSERT INTO orders VALUES (2)");
            rig.numbersUpTo(2);

            sql("ALTER TABLE orders ATTACH PARTITION three FOR VALUES IN (3)", "INSERT INTO orders VALUES (4)");
            assertThat(rig.awaitPause()).contains("gained a partition", "rows may be missing");
            rig.resume();
            assertThat(rig.numbersUpTo(4)).containsExactly(1L, 2L, 4L);

            try (Rig later = rig.next()) {
                later.capture().remove(later.checkpoint());
                sql("INSERT INTO orders VALUES (5)");
                assertThat(later.problems()).singleElement().asString().contains("has gone", "tenon reset");
                assertThat(later.start().awaitPause()).contains("has gone", "tenon resume reads on without them");
                later.resume();
                later.await("a new place", () -> {
                    var checkpoint = later.checkpoint();
                    return !checkpoint.get("place").isEmpty()
                            && checkpoint.get("generation").equals("1");
                });
                sql("INSERT INTO orders VALUES (6)");
                assertThat(later.numbersUpTo(6)).containsExactly(6L);
                later.drop();
            }
        }
    }

    @Test
    void aReplicaThatHasAllItsTransactionsTakesOverAndAnotherServerStopsIt() {
        try (SqlServer primary = MariaDbServer.startLocal();
                SqlServer replica = MariaDbServer.startLocal("server-id=2", "log-slave-updates")) {
            replica.sql(
                    "mysql",
                    "FLUSH BINARY LOGS",
                    """
                    CHANGE MASTER TO master_host = '127.0.0.1', master_port = %d, master_user = '%s', master_password = '%s',
                      master_use_gtid = slave_pos""".formatted(primary.port(), SqlServer.USER, SqlServer.PASSWORD),
                    "START SLAVE");
            server = primary;
            database = primary.freshDatabase();
            sql("CREATE TABLE orders (n int PRIMARY KEY)", "INSERT INTO orders VALUES (1)");
            Rig first = new Rig(Rig.source("mysql", primary.url(database), "orders")).start();
            first.numbersUpTo(1);
            sql("INSERT INTO orders VALUES (2), (3)");
            first.numbersUpTo(3);
            try (Rig rig = first.next(text -> text.replace(primary.url(database), replica.url(database)))) {
                String last = sql("INSERT INTO orders VALUES (4)", "SELECT @@gtid_binlog_pos");
                replica.sql("mysql", "SELECT MASTER_GTID_WAIT('%s')".formatted(last), "STOP SLAVE");
                replica.sql(database, "INSERT INTO orders VALUES (5)");
                assertThat(rig.start().numbersUpTo(5)).containsExactly(4L, 5L);

                // The old primary has gone on by itself, and given the same numbers to other transactions.
                try (Rig back = rig.next(text -> text.replace(replica.url(database), primary.url(database)))) {
                    IntStream.range(6, 60).forEach(n -> sql("INSERT INTO orders VALUES (%d)".formatted(n)));
                    assertThat(back.start().awaitPause()).contains("the source s cannot be read on");
                    assertThat(back.results).isEmpty();
                }
            }
        }
    }

    private int insertWhile(AtomicBoolean isWriting) {
        try (Connection connection = server.connect(database);
                Statement statement = connection.createStatement()) {
            int count = 0;
            while (isWriting.get()) {
                statement.execute("INSERT INTO orders VALUES (%d)".formatted(++count));
                LockSupport.parkNanos(1_000_000);
            }
            return count;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private void use(String product) {
        server = Rig.sharedServer(product);
        kind = Rig.kindOf(server);
        database = server.freshDatabase();
    }

    private String sql(String... statements) {
        return server.sql(database, statements);
    }
}
