package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.MySqlServer;
import dev.tenon.testkit.SqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table stays right through all that MySQL and MariaDB do to its rows without logging them, or the pipeline stops. */
class MySqlDriftTest {
    private static final String PLAIN = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')";

    private SqlServer server;
    private String database;

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void aStatementTakesASnapshotOnlyIfItCanChangeTheRows(String product) {
        use(Rig.sharedServer(product));
        sql(
                "CREATE TABLE t (id int PRIMARY KEY, v varchar(9)) PARTITION BY LIST (id) (PARTITION one VALUES IN (1), PARTITION two VALUES IN (2))",
                "INSERT INTO t VALUES (1, 'a')");
        try (Rig rig = new Rig(lookup()).start()) {
            rig.catchUp();
            long loadId = rig.loadId();
            expect(
                    rig,
                    "ALTER TABLE t ADD other int DEFAULT 1 FIRST, ADD INDEX (v); UPDATE t SET v = 'b'",
                    "{'v':'b'}");
            expect(
                    rig,
                    "ALTER TABLE t DROP other, DROP INDEX v; CREATE TABLE IF NOT EXISTS t (n int); UPDATE t SET v = 'c'",
                    "{'v':'c'}");
            assertThat(rig.loadId()).isEqualTo(loadId);

            expect(rig, "ALTER TABLE t TRUNCATE PARTITION one", "");
            sql(
                    "ALTER TABLE t FORCE; CREATE TABLE spare (id int PRIMARY KEY, v varchar(9)); INSERT INTO spare VALUES (1, 'spare')");
            expect(rig, "ALTER TABLE t EXCHANGE PARTITION one WITH TABLE spare", "{'v':'spare'}");
            expect(rig, "ALTER TABLE t DROP v, ADD v varchar(9) DEFAULT 'anew'", "{'v':'anew'}");
            expect(
                    rig,
                    "INSERT INTO spare VALUES (1, 'swapped'); RENAME TABLE t TO old, spare TO t",
                    "{'v':'swapped'}");
            expect(rig, "SET binlog_format = STATEMENT; UPDATE t SET v = 'stated'", "{'v':'stated'}");
            expect(
                    rig,
                    "XA START 'x'; UPDATE t SET v = 'undone'; XA END 'x'; XA PREPARE 'x'; XA ROLLBACK 'x'",
                    "{'v':'stated'}");
            expect(rig, "SET binlog_row_image = MINIMAL; UPDATE t SET v = 'minimal'", "{'v':'minimal'}");
            expect(rig, "UPDATE t SET v = 'last'", "{'v':'last'}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void aCascadeIsFollowedThoughTheLogLacksIt(String product) {
        use(Rig.sharedServer(product));
        sql(
                "CREATE TABLE top (id int PRIMARY KEY)",
                "CREATE TABLE parent (other int, code varchar(9) PRIMARY KEY, top int, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE)",
                "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), FOREIGN KEY (v) REFERENCES parent (code) ON UPDATE CASCADE ON DELETE SET NULL)",
                "INSERT INTO top VALUES (1); INSERT INTO parent VALUES (0, 'a', 1); INSERT INTO t VALUES (1, 'a')");
        try (Rig rig = new Rig(lookup()).start()) {
            rig.catchUp();
            long loadId = rig.loadId();
            expect(
                    rig,
                    "UPDATE parent SET other = 1; INSERT INTO top VALUES (2); UPDATE top SET id = 3 WHERE id = 2",
                    "{'v':'a'}");
            assertThat(rig.loadId()).isEqualTo(loadId);

            expect(rig, "UPDATE parent SET code = 'b'", "{'v':'b'}");
            expect(rig, "DELETE FROM top", "{'v':null}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void generatedColumnsAreReadAndAMissingOneStopsThePipeline(String product) {
        use(Rig.sharedServer(product));
        sql(
                "CREATE TABLE t (id int PRIMARY KEY, n int, v int AS (n + 1) VIRTUAL, `Stored W` int AS (n + 2) STORED)",
                "INSERT INTO t (id, n) VALUES (1, 1)");
        String columns = "columns: {id: long, v: long, stored_w: long}";
        try (Rig rig = new Rig(Rig.lookup("mysql", server.url(database), "t", columns, "t.v, t.stored_w")).start()) {
            assertThat(rig.row(1)).isEqualTo("{'v':2,'stored_w':3}");
            expect(rig, "UPDATE t SET n = 5", "{'v':6,'stored_w':7}");

            rig.results.clear();
            sql("ALTER TABLE t DROP v; INSERT INTO t (id, n) VALUES (2, 2)");
            rig.send("{\"probe\":2}");
            assertThat(rig.awaitPause()).contains("has no column v");
            assertThat(rig.results).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void aGeneratedColumnFollowsItsUndeclaredBases(String product) {
        use(Rig.sharedServer(product));
        sql(
                "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1)",
                """
                CREATE TABLE t (id int PRIMARY KEY, owner int, price decimal(6,2), twice decimal(6,2) AS (price * 2) VIRTUAL,
                  v varchar(20) AS (concat(if(owner IS NULL, 'orphan ', 'owned '), twice)) VIRTUAL,
                  FOREIGN KEY (owner) REFERENCES parent (id) ON DELETE SET NULL)""",
                "INSERT INTO t (id, owner, price) VALUES (1, 1, 1.25)");
        try (Rig rig = new Rig(lookup()).start()) {
            assertThat(rig.row(1)).isEqualTo("{'v':'owned 2.50'}");
            expect(rig, "DELETE FROM parent", "{'v':'orphan 2.50'}");
            expect(
                    rig,
                    "ALTER TABLE t MODIFY price decimal(6,0); ALTER TABLE t MODIFY price decimal(6,2)",
                    "{'v':'orphan 2.00'}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void rareDdlIsFollowed(String product) {
        use(Rig.sharedServer(product));
        sql(
                "CREATE TABLE t (id int NOT NULL UNIQUE, other varchar(9), v varchar(9)) PARTITION BY LIST (id) (PARTITION a VALUES IN (1, 2))",
                "INSERT INTO t (id, v) VALUES (1, 'a')");
        try (Rig rig = new Rig(lookup()).start()) {
            rig.catchUp();
            long loadId = rig.loadId();
            expect(rig, "/*!40000 ALTER TABLE t MODIFY other varchar(9) AFTER v */; UPDATE t SET v = 'b'", "{'v':'b'}");
            assertThat(rig.loadId()).isEqualTo(loadId);
            expect(rig, "/*!40000 truncate table t */", "");

            String insert = "INSERT INTO t (id) VALUES (1); ";
            if (product.equals("mariadb")) {
                expect(rig, insert + "ALTER TABLE t NOWAIT TRUNCATE PARTITION a", "");
            }
            expect(rig, insert + "ALTER TABLE t REORGANIZE PARTITION a INTO (PARTITION a VALUES IN (2))", "");
            expect(
                    rig,
                    "ALTER TABLE t REMOVE PARTITIONING; " + insert
                            + "SET sql_mode = ''; ALTER TABLE t ADD PRIMARY KEY (id, v)",
                    "{'v':''}");
            if (product.equals("mysql")) {
                expect(rig, "ALTER TABLE t ENGINE = BLACKHOLE; ALTER TABLE t ENGINE = InnoDB", "");
            }
        }
    }

    @Test
    void theChangesOfACompressedTransactionKeepTheirOrder() {
        use(MySqlServer.shared());
        sql(PLAIN, "CREATE TABLE orders (n int)");
        try (Rig rig = new Rig(lookup()).start();
                Rig source = new Rig(Rig.source("mysql", server.url(database), "orders")).start()) {
            rig.catchUp();
            source.await("its snapshot", () -> source.checkpoint().containsKey("place"));
            sql("""
                    SET binlog_transaction_compression = ON; BEGIN; INSERT INTO t VALUES (2, 'a'), (3, 'a'), (4, 'a');
                    INSERT INTO orders VALUES (1), (2); DELETE FROM t WHERE id = 4; UPDATE t SET v = 'b' WHERE id = 3;
                    UPDATE t SET v = repeat('c', 999) WHERE id = 1; UPDATE t SET v = 'd' WHERE id = 1;
                    INSERT INTO orders VALUES (3); INSERT INTO orders VALUES (4); COMMIT""");

            assertThat(rig.rows(1, 2, 3, 4)).containsExactly("{'v':'d'}", "{'v':'a'}", "{'v':'b'}", "");
            assertThat(source.numbersUpTo(4)).containsExactly(1L, 2L, 3L, 4L);
        }
    }

    @Test
    void aSessionsClockInTheFutureNeitherHoldsAKeyBackNorMovesTheWatermark() {
        use(MariaDbServer.shared());
        sql(PLAIN);
        String text = """
                name: %s
                sources:
                  probes: {columns: {id: long, ts: timestamp}, time: ts, watermark: 1h}
                tables:
                  t: {watermark: 0s, from: {mysql: {url: "%s", table: t}}}
                query: SELECT t.v FROM probes p JOIN t FOR SYSTEM_TIME AS OF p.ts ON t.id = p.id
                """.formatted(Rig.newName(), server.url(database));
        try (Rig rig = new Rig(text).start()) {
            rig.await(
                    "the snapshot", () -> rig.engine.status().tables().get("t").ready());
            sql("SET timestamp = unix_timestamp() + 1800; UPDATE t SET v = 'ahead'");
            sql("UPDATE t SET v = 'later'");
            rig.send("{\"id\":1,\"ts\":%d}".formatted(System.currentTimeMillis()));
            rig.await("the result", () -> !rig.results.isEmpty());

            assertThat(rig.results).containsExactly("{\"v\":\"later\"}");
            assertThat(rig.engine.greatestMicros(rig.pipeline.tables().get(0)) / 1000)
                    .isLessThanOrEqualTo(System.currentTimeMillis());
        }
    }

    @Test
    void aSnapshotWaitsForAnOpenTransactionWithoutHoldingOtherWritersUp() throws SQLException {
        use(MySqlServer.shared());
        sql(PLAIN);
        try (Connection open = server.connect(database);
                Statement statement = open.createStatement()) {
            statement.execute("BEGIN; UPDATE t SET v = 'b' WHERE id = 1");
            try (Rig rig = new Rig(lookup()).start()) {
                rig.await("it has given way", () -> rig.warnings.toString().contains("open transactions"));
                sql("INSERT INTO t VALUES (2, 'c')");
                statement.execute("COMMIT");

                assertThat(rig.rows(1, 2)).containsExactly("{'v':'b'}", "{'v':'c'}");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void aLogThatIsPurgedResetOrRestoredCostsASnapshot(String product) {
        String filter = "binlog-ignore-db=db1";
        try (SqlServer own =
                product.equals("mysql") ? MySqlServer.startLocal(filter) : MariaDbServer.startLocal(filter)) {
            use(own);
            sql(PLAIN);
            assertThat(new Rig(lookup()).problems()).singleElement().asString().contains("leaves out the database db1");

            use(own);
            sql(PLAIN, "CREATE TABLE filler (n text)");
            String passThePlace = "INSERT INTO filler VALUES (repeat('x', 60000));".repeat(3);
            Rig rig = new Rig(lookup()).start();
            rig.catchUp();
            Runnable restore = own.backUp();
            expect(rig, "UPDATE t SET v = 'undone'", "{'v':'undone'}");
            rig = rig.next();
            restore.run();
            sql(passThePlace + "INSERT INTO filler VALUES ('');".repeat(200));
            assertThat(rig.start().row(1)).as("restored").isEqualTo("{'v':'a'}");

            rig = rig.next();
            sql(
                    "UPDATE t SET v = 'b'",
                    product.equals("mysql") ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER",
                    passThePlace);
            assertThat(rig.start().row(1)).as("reset").isEqualTo("{'v':'b'}");

            rig = rig.next();
            sql("UPDATE t SET v = 'c'", "FLUSH BINARY LOGS");
            Await.until("the old log is purged", () -> {
                List<String> logs = sql("SHOW BINARY LOGS").lines().toList();
                sql("PURGE BINARY LOGS TO '%s'"
                        .formatted(logs.get(logs.size() - 1).replaceAll("\\|.*", "")));
                return logs.size() == 1;
            });
            assertThat(rig.start().row(1)).as("purged").isEqualTo("{'v':'c'}");
            assertThat(rig.warnings).anyMatch(warning -> warning.contains("no longer has the binary log"));
            rig.close();
        }
    }

    private void expect(Rig rig, String statements, String row) {
        sql(statements);
        assertThat(rig.row(1)).as(statements).isEqualTo(row);
    }

    private String lookup() {
        return Rig.lookup("mysql", server.url(database), "t", "columns: {id: long, v: string}, key: [id]", "t.v");
    }

    private void use(SqlServer chosen) {
        server = chosen;
        database = chosen.freshDatabase();
    }

    private String sql(String... statements) {
        return server.sql(database, statements);
    }
}
