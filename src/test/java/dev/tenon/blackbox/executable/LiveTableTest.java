package dev.tenon.blackbox.executable;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.NativeOnly;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Sink;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.MySqlServer;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.SqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * One process joins live orders with a table of customers, through all that makes Debezium or a driver load something by
 * name: TLS and a login, each kind of column, a snapshot, changes, a restart, a changed table, a failure, and a drop.
 */
@NativeOnly
class LiveTableTest {
    private static final String PIPELINE = """
            name: live
            sources:
              orders: {columns: {customer: long}, from: {cloudevents: {type: order}}}
            tables:
              customers: {from: {%s: {url: "${DB}", table: customers}}}
            query: SELECT c.* FROM orders o LEFT JOIN customers c ON c.id = o.customer
            to: {cloudevents: {type: joined}}
            """;

    /** A column, what is stored in it, and the JSON that comes out. */
    private record Column(String type, String stored, String json) {}

    private static final List<Column> IN_POSTGRES = List.of(
            new Column("numeric(12,2)", "1234.50", "1234.50"),
            new Column("money", "12.34", "12.34"),
            new Column("boolean", "true", "true"),
            new Column("timestamptz", "'2024-03-31 03:30:00 Europe/Berlin'", "\"2024-03-31T01:30:00Z\""),
            new Column("date", "'2024-02-29'", "\"2024-02-29\""),
            new Column("jsonb", "'{\"a\": [1, \"é\"]}'", "{\"a\":[1,\"é\"]}"),
            new Column("int[]", "'{1,2}'", "[1,2]"),
            new Column("uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "\"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\""),
            new Column("bytea", "'abc'", "\"YWJj\""),
            new Column("interval", "'1 day'", "\"P0Y0M1DT0H0M0S\""),
            new Column(
                    "point", "'(1,2)'", "{\"x\":1.0,\"y\":2.0,\"wkb\":\"AQEAAAAAAAAAAADwPwAAAAAAAABA\",\"srid\":null}"),
            new Column("inet", "'192.0.2.1'", "\"192.0.2.1\""));

    private static final List<Column> IN_MYSQL = List.of(
            new Column("decimal(12,2)", "1234.50", "1234.50"),
            new Column("bigint unsigned", "18446744073709551615", "18446744073709551615"),
            new Column("boolean", "true", "true"),
            new Column("timestamp(3) NULL", "'2024-03-31 01:30:00.125'", "\"2024-03-31T01:30:00.125Z\""),
            new Column("date", "'2024-02-29'", "\"2024-02-29\""),
            new Column("enum('a','b')", "'b'", "\"b\""),
            new Column("varbinary(8)", "'abc'", "\"YWJj\""),
            new Column("varchar(8) CHARACTER SET latin1", "'é€'", "\"é€\""),
            new Column("varchar(8) CHARACTER SET sjis", "'日本'", "\"日本\""),
            new Column("text", "'😀'", "\"😀\""));

    private final Sink sink = Sink.start();
    private final RedisServer redis = RedisServer.start();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        sink.close();
        redis.close();
    }

    @Test
    void inPostgres() throws IOException {
        try (SqlServer server = PostgresServer.startLocal("ssl=on")) {
            String checked =
                    "?sslmode=verify-full&sslrootcert=" + Certificate.shared().pem();
            play(server, "postgres", checked, IN_POSTGRES);
            assertThat(server.sql("postgres", "SELECT count(*) FROM pg_replication_slots"))
                    .isEqualTo("0");
        }
    }

    /** MySQL makes itself a certificate, and logs in with caching_sha2_password. Its log is compressed with zstd. */
    @Test
    void inMySql() throws IOException {
        try (SqlServer server = MySqlServer.start("binlog-transaction-compression=ON")) {
            play(server, "mysql", "?sslMode=required", IN_MYSQL);
        }
    }

    /** Without TLS, the password is encrypted with the server's RSA key. */
    @Test
    void inMySqlWithoutTls() throws IOException {
        try (SqlServer server = MySqlServer.start()) {
            Column json = new Column("json", "'{\"a\": [1.5, \"é\"]}'", "{\"a\":[1.5,\"é\"]}");
            play(server, "mysql", "?sslMode=disabled&allowPublicKeyRetrieval=true", List.of(json));
        }
    }

    @Test
    void inMariaDb() throws IOException {
        Certificate certificate = Certificate.shared();
        try (SqlServer server =
                MariaDbServer.startLocal("ssl-cert=" + certificate.pem(), "ssl-key=" + certificate.key())) {
            play(server, "mysql", "?sslMode=required", IN_MYSQL);
        }
    }

    private void play(SqlServer server, String kind, String parameters, List<Column> columns) throws IOException {
        String database = server.freshDatabase();
        String values = columns.stream().map(Column::stored).collect(Collectors.joining(", "));
        String types = columns.stream()
                .map(column -> "c" + columns.indexOf(column) + " " + column.type())
                .collect(Collectors.joining(", "));
        server.sql(
                database,
                "CREATE TABLE customers (id int PRIMARY KEY, tier varchar(20) DEFAULT 'none', " + types + ")",
                "INSERT INTO customers VALUES (1, 'from the snapshot', " + values + ")");
        Path file = Files.writeString(folder.resolve("live.yaml"), PIPELINE.formatted(kind));
        String url = server.url(database) + parameters;

        assertThat(tenon(server.url(database, SqlServer.USER, "wrong") + parameters, "check", file)
                        .run()
                        .err())
                .containsPattern("password authentication failed|Access denied");
        tenon(url, "check", file).run().expectSuccess();
        try (Replica replica = Replica.start(tenon(url, "serve", file)).awaitReady()) {
            expectValues(awaitTier(replica, 1, "from the snapshot"), columns);
            server.sql(database, "INSERT INTO customers VALUES (2, 'from the log', " + values + ")");
            expectValues(awaitTier(replica, 2, "from the log"), columns);
            server.sql(database, "DELETE FROM customers WHERE id = 1");
            awaitTier(replica, 1, "NULL");
            assertThat(replica.process().terminate().expectSuccess().err()).doesNotContain("warning");

            server.sql(database, "UPDATE customers SET tier = 'while it was down'");
            replica.restart();
            awaitTier(replica, 2, "while it was down");

            server.sql(
                    database,
                    "ALTER TABLE customers ADD COLUMN added int DEFAULT 7",
                    "UPDATE customers SET tier = 'after the ALTER'");
            expectValues(awaitTier(replica, 2, "after the ALTER"), columns);

            server.restart();
            server.sql(database, "UPDATE customers SET tier = 'after the crash'");
            awaitTier(replica, 2, "after the crash");
            replica.process().terminate().expectSuccess();
        }
        tenon(url, "drop", file).with("--yes").run().expectSuccess();
        assertThat(redis.cli("DBSIZE").strip()).isEqualTo("0");
    }

    private Command tenon(String databaseUrl, String command, Path file) {
        return Command.tenon(command, file, "--redis", redis.url())
                .env("DB", databaseUrl)
                .env("K_SINK", sink.url());
    }

    /** Sends orders until one is joined with this tier, and gives that result. */
    private JsonNode awaitTier(Replica replica, int customer, String tier) {
        AtomicReference<JsonNode> found = new AtomicReference<>();
        Await.until("customer %d is '%s'".formatted(customer, tier), () -> {
            assertThat(replica.process().isAlive()).as(replica.process().err()).isTrue();
            replica.post(Event.of("order", UUID.randomUUID().toString(), "{\"customer\":" + customer + "}"));
            sink.take("live").stream()
                    .map(Sink.Received::data)
                    .filter(row -> Json.brief(row, "tier").equals(tier))
                    .forEach(found::set);
            return found.get() != null;
        });
        return found.get();
    }

    private static void expectValues(JsonNode row, List<Column> columns) {
        assertThat(columns.stream().map(column -> String.valueOf(row.get("c" + columns.indexOf(column)))))
                .containsExactlyElementsOf(columns.stream().map(Column::json).toList());
    }
}
