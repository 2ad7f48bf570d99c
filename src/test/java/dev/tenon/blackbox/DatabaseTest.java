package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.SqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands, on a pipeline that reads a database. */
class DatabaseTest {
    private static final String CUSTOMERS = "CREATE TABLE customers (id int PRIMARY KEY, tier text, since timestamptz)";
    private static final String SHOP = """
            name: live-shop
            sources:
              orders: {columns: {customer: long}, from: {cloudevents: {type: order}}}
            tables:
              customers: {from: {postgres: {url: "%s", table: customers}}}
            query: SELECT c.tier FROM orders o JOIN customers c ON c.id = o.customer
            """;

    @TempDir
    Path folder;

    @Test
    void initWritesAPipelineThatRunsToTheEndOfItsFileAndLeavesNoSlot() throws IOException {
        PostgresServer server = PostgresServer.shared();
        String database = server.freshDatabase();
        server.sql(database, CUSTOMERS, "INSERT INTO customers VALUES (1, 'gold', now()), (2, 'basic', now())");
        Files.writeString(
                folder.resolve("orders.csv"),
                "order_id,customer_id,ts\no1,1,2024-01-01T10:00:00Z\no2,2,2024-01-01T10:01:00Z\n");

        Command.tenon("init", "orders.csv", server.url(database) + "/customers", "-o", "shop.yaml")
                .in(folder)
                .run()
                .expectSuccess();
        assertThat(folder.resolve("shop.yaml"))
                .content()
                .contains("key: [id]", "since: timestamp", "AS OF")
                .doesNotContain(SqlServer.PASSWORD);

        Outcome run = Command.tenon("run", "shop.yaml")
                .in(folder)
                .env(database.toUpperCase(Locale.ROOT) + "_DB", server.url(database))
                .run()
                .expectSuccess();
        assertThat(run.brief("order_id", "tier")).containsExactlyInAnyOrder("o1 gold", "o2 basic");
        assertThat(run.err().lines()).hasSize(2).first().asString().contains("2 rows were older than the snapshot");
        assertThat(slotsAndPublications(server, database)).isEqualTo("0");
    }

    @Test
    void checkSaysWhatRunWouldAndDropRemovesWhatServeMade() throws IOException {
        try (PostgresServer server = PostgresServer.start();
                RedisServer redis = RedisServer.start()) {
            String database = server.freshDatabase();
            server.sql(
                    database,
                    CUSTOMERS,
                    "INSERT INTO customers VALUES (1, 'gold')",
                    "CREATE ROLE reader LOGIN PASSWORD 'hidden'");
            Path file = Files.writeString(folder.resolve("shop.yaml"), SHOP.formatted("${DB}"));

            Outcome check = Command.tenon("check", file, "--redis", redis.url())
                    .env("DB", server.url(database, "reader", "hidden"))
                    .run()
                    .expectStatus(1);
            assertThat(check.out())
                    .contains("ok      state: Redis", "FAILED  customers", "ALTER ROLE \"reader\" REPLICATION;")
                    .doesNotContain("hidden");

            Files.writeString(file, SHOP.formatted(server.url(database)));
            try (Replica replica = Replica.start(Command.tenon("serve", file, "--redis", redis.url()))
                    .awaitReady()) {
                replica.post(Event.of("order", "1", "{\"customer\":1}")).expectSuccess();
                Await.until("the order is joined", () -> replica.process().out().contains("gold"));

                server.restart();
                server.sql(database, "INSERT INTO customers VALUES (2, 'after the restart')");
                Await.until("the insert is seen", () -> {
                    replica.post(Event.of("order", "at " + System.nanoTime(), "{\"customer\":2}"))
                            .expectSuccess();
                    return replica.process().out().contains("after the restart");
                });
                assertThat(replica.status("live-shop")
                                .at("/tables/customers/slotLagBytes")
                                .isIntegralNumber())
                        .isTrue();
                assertThat(replica.process().terminate().expectSuccess().err())
                        .contains("trying again")
                        .doesNotContain(SqlServer.PASSWORD);
            }

            assertThat(Command.tenon("drop", "live-shop", "--redis", redis.url(), "--dry-run")
                            .run()
                            .expectSuccess()
                            .err())
                    .contains("SELECT pg_drop_replication_slot('tenon_live_shop_");
            assertThat(slotsAndPublications(server, database)).isEqualTo("2");
            Command.tenon("drop", file, "--redis", redis.url(), "--yes").run().expectSuccess();
            assertThat(slotsAndPublications(server, database)).isEqualTo("0");
            assertThat(redis.cli("DBSIZE").strip()).isEqualTo("0");
        }
    }

    @Test
    void checkNamesTheWalLevelAndAFileThatIsMissing() throws IOException {
        try (PostgresServer server = PostgresServer.start("wal_level=replica")) {
            server.sql("postgres", CUSTOMERS);
            String text = SHOP.formatted(server.url("postgres"))
                    .replace("{cloudevents: {type: order}}", "{file: orders.csv}");
            Path file = Files.writeString(folder.resolve("shop.yaml"), text);
            String fix = "ALTER SYSTEM SET wal_level = logical;";

            assertThat(Command.tenon("check", file).run().expectStatus(1).out()).contains(fix, "FAILED  orders");
            Files.writeString(folder.resolve("orders.csv"), "customer\n1\n");
            assertThat(Command.tenon("run", file).run().expectStatus(1).err()).containsOnlyOnce(fix);
        }
    }

    @Test
    @JvmOnly
    void aPipelineWithoutADatabaseLoadsNothingOfDebezium() throws IOException {
        Files.writeString(folder.resolve("orders.csv"), "n\n1\n");
        Files.writeString(
                folder.resolve("p.yaml"),
                "{name: p, sources: {o: {columns: {n: long}, from: {file: orders.csv}}}, query: SELECT n FROM o}");
        Command.tenon("run", "p.yaml")
                .in(folder)
                .env("TENON_JAVA_OPTS", "-Xlog:class+load:file=classes.txt")
                .run()
                .expectSuccess();

        assertThat(Files.readAllLines(folder.resolve("classes.txt")))
                .anyMatch(line -> line.contains(" dev.tenon.engine.Engine "))
                .noneMatch(line -> line.matches(
                        ".* (io\\.debezium|org\\.apache\\.kafka|org\\.postgresql|dev\\.tenon\\.cdc\\.embedded)\\..*"));
    }

    private static String slotsAndPublications(SqlServer server, String database) {
        return server.sql(
                database,
                "SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database()) + (SELECT count(*) FROM pg_publication)");
    }
}
