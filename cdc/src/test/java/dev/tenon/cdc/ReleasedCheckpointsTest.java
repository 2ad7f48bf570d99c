package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Origin;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.SqlServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What release 0.1.0 stored of a database, and made in it, is read on with no stop and no snapshot. */
class ReleasedCheckpointsTest {
    /** A record of the schema history, without the table's description, which Debezium does not read back. */
    private static final String DDL = """
            {"source":{"server":"tenon"},"position":{"ts_sec":1798689952,"file":"%s","pos":%s},"ts_ms":1798689952777,\
            "databaseName":"%s","ddl":"%s","tableChanges":[]}""";

    private static final String ORDERS = "CREATE TABLE orders (n int PRIMARY KEY, id int)";

    private String customers = "CREATE TABLE t (id int PRIMARY KEY, v text)";
    private boolean takesSnapshot;
    private SqlServer server;
    private String database;

    @Test
    void postgresGoesOnAfterTheTransactionOfItsOffset() {
        try (Rig rig = on(PostgresServer.shared())) {
            String name = "tenon_%s_%06x"
                    .formatted(
                            rig.pipeline.name().replace('-', '_'),
                            Digests.of(rig.pipeline.name() + " postgres:" + database) & 0xffffff);
            sql("CREATE PUBLICATION %s FOR TABLE orders, t WITH (publish_via_partition_root)".formatted(name));
            String before =
                    sql("SELECT lsn - '0/0' FROM pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(name));
            String[] last = sql("""
                    WITH done AS (INSERT INTO orders VALUES (1, 1) RETURNING 1)
                    SELECT pg_current_wal_insert_lsn() - '0/0', txid_current() FROM done""").split("\\|", -1);
            sql("UPDATE t SET v = 'while down'", "INSERT INTO orders VALUES (2, 1)");
            String offset = """
                    {"lsn_proc":%1$s,"messageType":"INSERT","lsn_commit":%2$s,"lsn":%1$s,"txId":%3$s,"ts_usec":1798689938550284}""".formatted(last[0], before, last[1]);
            String cleanup =
                    "in postgresql://127.0.0.1/db: SELECT pg_drop_replication_slot('%1$s'); DROP PUBLICATION IF EXISTS %1$s;"
                            .formatted(name);

            goesOn(rig, new LogPosition(0, Long.parseLong(last[0]), 0), Map.of("offset", offset, "cleanup", cleanup));

            assertThat(sql("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"))
                    .as("the slot is the state's own")
                    .isEqualTo("0");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void mySqlGoesOnInsideTheTransactionOfItsOffset(String product) {
        boolean isMariaDb = product.equals("mariadb");
        try (Rig rig = on(Rig.sharedServer(product))) {
            String heartbeats =
                    "CREATE TABLE tenon_heartbeat (pipeline VARCHAR(190) PRIMARY KEY, beats BIGINT NOT NULL)";
            sql(heartbeats);
            String[] log = sql(isMariaDb ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS")
                    .split("\\|", -1);
            String gtids = isMariaDb ? "\"gtids\":\"%s\",".formatted(sql("SELECT @@gtid_binlog_pos")) : "";
            sql("INSERT INTO orders VALUES (1, 1)");
            String begin = sql("SHOW BINLOG EVENTS IN '%s' FROM %s LIMIT %d, 1"
                            .formatted(log[0], log[1], isMariaDb ? 0 : 1))
                    .split("\\|", -1)[1];
            String altering = "ALTER TABLE t ADD other int FIRST";
            sql("UPDATE t SET v = 'while down'", altering, "INSERT INTO orders VALUES (2, 1)");
            // The history could run ahead of the offset.
            String history = Stream.of(ORDERS, customers, heartbeats, altering)
                    .map(ddl -> DDL.formatted(log[0], ddl.equals(altering) ? Integer.MAX_VALUE : log[1], database, ddl))
                    .collect(Collectors.joining("\n"));
            String offset = "{\"ts_sec\":1798689954,\"file\":\"%s\",\"pos\":%s,%s\"row\":1,\"server_id\":1,\"event\":2}"
                    .formatted(log[0], begin, gtids);
            long file = Long.parseLong(log[0].replaceAll("\\D", ""));

            goesOn(rig, new LogPosition(file, Long.parseLong(begin), 0), Map.of("offset", offset, "history", history));
        }
    }

    @Test
    void aTableWithValuesThatTheReleaseMisreadTakesOneSnapshot() {
        customers = "CREATE TABLE t (id int PRIMARY KEY, v enum('stored','while down','later','food, drink'))";
        takesSnapshot = true;
        mySqlGoesOnInsideTheTransactionOfItsOffset("mariadb");
    }

    /** The order 1 had been read, and the order 2 came while the pipeline was down. */
    private void goesOn(Rig rig, LogPosition lastChange, Map<String, String> own) {
        Table table = rig.pipeline.tables().get(0);
        Map<String, String> checkpoint = new HashMap<>(own);
        checkpoint.putAll(Map.of("format", "1", "attempts", "1", "time", "1798689954000000"));
        checkpoint.put(
                "tables",
                JsonNodeFactory.instance
                        .objectNode()
                        .put("s", Capture.tableOf(rig.pipeline.sources().get(0)).quotedName())
                        .put("t", Capture.tableOf(table).quotedName())
                        .toString());
        OptionalLong time = OptionalLong.of(System.currentTimeMillis() * 1000);
        TableChange stored = new TableChange.Upsert(
                new Object[] {1L, "stored"}, time, ChangeSource.at(lastChange, time), TableChange.Snapshot.NO);
        Lease lease = rig.engine.lease(rig.capture().name());
        lease.hold(Duration.ofSeconds(6));
        lease.ingest(List.of(new Input.Change(table, new Origin.Event("test", "1"), stored)), checkpoint)
                .join();
        lease.release();

        assertThat(rig.problems()).isEmpty();
        rig.start().await("the order", () -> !rig.results.isEmpty());
        assertThat(rig.results).containsExactly("{\"n\":2,\"v\":\"while down\"}");
        try (Rig next = rig.next()) {
            sql("UPDATE t SET v = 'later'", "INSERT INTO orders VALUES (3, 1)");
            next.start().await("the next order", () -> !next.results.isEmpty());

            assertThat(next.results).containsExactly("{\"n\":3,\"v\":\"later\"}");
            assertThat(next.loadId() > 0).isEqualTo(takesSnapshot);
            assertThat(rig.warnings).hasSize(takesSnapshot ? 1 : 0);
            assertThat(next.warnings).isEmpty();
            next.drop();
        }
    }

    private Rig on(SqlServer chosen) {
        server = chosen;
        database = chosen.freshDatabase();
        sql(ORDERS, customers, "INSERT INTO t VALUES (1, 'stored')");
        return new Rig("""
                name: %s
                sources:
                  s: {from: {%s: {url: "%s", table: orders}}}
                tables:
                  t: {from: {%2$s: {url: "%3$s", table: t}}}
                query: SELECT s.n, t.v FROM s JOIN t ON t.id = s.id
                """.formatted(Rig.newName(), Rig.kindOf(server), server.url(database)));
    }

    private String sql(String... statements) {
        return server.sql(database, statements);
    }
}
