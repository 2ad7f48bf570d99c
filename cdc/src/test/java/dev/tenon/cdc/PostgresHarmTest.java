package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.SqlServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever Tenon does or leaves behind, the application's own statements go on working. */
class PostgresHarmTest {
    private static final String PLAIN = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')";
    private static final String KEYED = "columns: {id: long, v: string}, key: [id]";

    private PostgresServer server = PostgresServer.shared();
    private String database = server.freshDatabase();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text) | t | deferrable
            CREATE TABLE t (id int PRIMARY KEY, v text); ALTER TABLE t REPLICA IDENTITY NOTHING | t | no replica identity
            CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE leaf () INHERITS (t) | leaf | no primary key
            CREATE TABLE t (id int, v text) PARTITION BY HASH (id); ALTER TABLE t REPLICA IDENTITY FULL; CREATE TABLE leaf PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0) | leaf | no primary key
            """)
    void aTableThatPostgresWouldRefuseToUpdateIsNotPublishedUntilItIsMended(String tables, String leaf, String cause) {
        sql(tables, "INSERT INTO %s VALUES (1, 'a')".formatted(leaf));
        for (boolean isTrial : List.of(true, false)) {
            try (Rig rig = new Rig(lookup()).start(isTrial)) {
                assertThat(rig.awaitFailure()).contains("public." + leaf, cause);
            }
        }
        sql("UPDATE t SET v = 'b'");
        assertThat(slotsAndPublications()).isEqualTo("0");

        try (Rig rig = new Rig(lookup())) {
            assertThat(rig.problems())
                    .singleElement()
                    .satisfies(problem -> sql(problem.lines().toList().get(1)));
            assertThat(rig.start(true).row(1)).isEqualTo("{'v':'b'}");
            // Under a deferrable key, two rows may share a key until the statement ends.
            int step = cause.equals("deferrable") ? 1 : 10;
            sql(
                    "UPDATE t SET v = 'c'",
                    "INSERT INTO %s VALUES (2, 'd')".formatted(leaf),
                    "UPDATE t SET id = id + " + step);
            assertThat(rig.rows(1, 1 + step, 2 + step)).containsExactly("", "{'v':'c'}", "{'v':'d'}");
        }
    }

    @Test
    void aPartitionThatComesLaterIsPublishedOnlyOnceItHasAnIdentity() {
        sql(
                "CREATE TABLE t (id int, v text) PARTITION BY LIST (id)",
                "CREATE TABLE one PARTITION OF t FOR VALUES IN (1); ALTER TABLE one REPLICA IDENTITY FULL");
        try (Rig rig = new Rig(lookup()).start()) {
            rig.catchUp();
            sql(
                    "CREATE TABLE two PARTITION OF t FOR VALUES IN (2); INSERT INTO t VALUES (2, 'a'); UPDATE t SET v = 'b'");
            assertThat(rig.awaitPause()).contains("ALTER TABLE \"public\".\"two\" REPLICA IDENTITY FULL;");

            sql("UPDATE t SET v = 'c'", "ALTER TABLE two REPLICA IDENTITY FULL");
            rig.resume();
            assertThat(rig.row(2)).isEqualTo("{'v':'c'}");
            sql("UPDATE t SET v = 'd'");
            assertThat(rig.row(2)).isEqualTo("{'v':'d'}");
            rig.drop();
        }
    }

    @Test
    void aTableThatLosesItsIdentityIsTakenOutOfThePublication() {
        sql(PLAIN);
        Rig first = new Rig(lookup()).start();
        first.catchUp();
        try (Rig rig = first.next()) {
            sql("ALTER TABLE t DROP CONSTRAINT t_pkey");
            assertThatThrownBy(() -> sql("UPDATE t SET v = 'b'")).hasMessageContaining("replica identity");

            assertThat(rig.start().awaitFailure()).contains("has no primary key");
            sql("UPDATE t SET v = 'b'");
            assertThat(rig.engine.status().tables().get("t").ready()).isFalse();

            sql("ALTER TABLE t ADD PRIMARY KEY (id)");
            try (Rig mended = rig.next().start()) {
                assertThat(mended.row(1)).isEqualTo("{'v':'b'}");
                mended.drop();
            }
        }
    }

    @Test
    void aSlotThatThisStateDidNotMakeIsNeverDropped() {
        sql(PLAIN, "SELECT pg_create_logical_replication_slot('theirs_%s', 'pgoutput')".formatted(database));
        String named = lookup().replace("'t'}", "'t', options: {slot.name: theirs_%s}}".formatted(database));
        try (Rig rig = new Rig(named).start()) {
            assertThat(rig.row(1)).isEqualTo("{'v':'a'}");
            rig.askForSnapshot();
            sql("UPDATE t SET v = 'b'");
            assertThat(rig.row(1)).isEqualTo("{'v':'b'}");
            rig.drop();
        }
        assertThat(slots()).isEqualTo("theirs_" + database);
        assertThat(server.log()).doesNotContain("replication slot \"theirs_%s\" does not exist".formatted(database));
        sql("SELECT pg_drop_replication_slot('theirs_%s')".formatted(database));

        Rig lost = new Rig(lookup()).start();
        lost.catchUp();
        lost.close();
        lost.store().erase();
        try (Rig rig = lost.next().start()) {
            String failure = rig.awaitFailure();
            assertThat(failure).contains("is lost");
            assertThat(rig.capture().find(rig.checkpoint()).foreign()).hasSize(1);
            rig.drop();
            assertThat(slotsAndPublications()).isEqualTo("2");

            sql(failure.substring(failure.indexOf("SELECT")));
            try (Rig afresh = rig.next().start()) {
                assertThat(afresh.row(1)).isEqualTo("{'v':'b'}");
                afresh.drop();
            }
        }
        assertThat(slotsAndPublications()).isEqualTo("0");
    }

    @Test
    void noSlotIsMadeThatCouldFillTheDiskUnlessThatIsAccepted() {
        try (PostgresServer own = PostgresServer.start("max_slot_wal_keep_size=-1")) {
            server = own;
            database = own.freshDatabase();
            sql(PLAIN);
            try (Rig rig = new Rig(lookup())) {
                assertThat(rig.problems())
                        .singleElement()
                        .asString()
                        .contains("ALTER SYSTEM SET max_slot_wal_keep_size");
                assertThat(rig.start().awaitFailure()).contains("slot-may-fill-disk: true");
                assertThat(slotsAndPublications()).isEqualTo("0");
            }

            try (Rig trial = new Rig(lookup()).start(true)) {
                trial.catchUp();
                assertThat(sql("SELECT bool_and(temporary) FROM pg_replication_slots"))
                        .isEqualTo("t");
                own.restart();
                sql("UPDATE t SET v = 'b'");
                assertThat(trial.row(1)).isEqualTo("{'v':'b'}");
            }

            Rig accepted = new Rig(lookup().replace("'t'}", "'t', slot-may-fill-disk: true}")).start();
            accepted.catchUp();
            try (Rig rig = accepted.next(text -> text.replace(", slot-may-fill-disk: true", ""))) {
                assertThat(rig.problems()).as("a slot that exists goes on").isEmpty();
                rig.start().askForSnapshot();
                assertThat(rig.row(1)).isEqualTo("{'v':'b'}");
            }
        }
    }

    @Test
    void aPausedPipelineHoldsNoSnapshotOpen() {
        sql(
                "CREATE TABLE t (id int PRIMARY KEY, v text)",
                "INSERT INTO t SELECT n, CASE WHEN n = 1 THEN 'no number' ELSE '1' END FROM generate_series(1, 30000) n");
        try (Rig rig = new Rig(lookup().replace("v: string", "v: long")).start()) {
            assertThat(rig.awaitPause()).contains("cannot be read");

            Await.until(
                    "its sessions end",
                    () ->
                            sql("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'tenon%'")
                                    .isEmpty());
            sql("SET lock_timeout = '1s'", "ALTER TABLE t ADD other int", "DELETE FROM t WHERE id > 2");
            rig.resume();
            assertThat(rig.rows(1, 2, 3)).containsExactly("", "{'v':1}", "");
            rig.drop();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mysql"})
    void aSnapshotGivesWayToAStatementThatWaitsForIt(String product) {
        SqlServer any = Rig.sharedServer(product);
        String own = any.freshDatabase();
        any.sql(own, "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, repeat('x', 200))");
        for (int rows = 1; rows < 100_000; rows *= 2) {
            any.sql(own, "INSERT INTO t SELECT id + %d, v FROM t".formatted(rows));
        }
        try (Rig rig = new Rig(Rig.lookup(product, any.url(own), "t", "t.v"))
                .severAfter(1)
                .start()) {
            Await.until("the snapshot has stalled", rig::isSevered);

            any.sql(own, "TRUNCATE TABLE t");

            Await.until("it says so", () -> rig.warnings.toString().contains("gives way"));
            rig.severAfter(Integer.MAX_VALUE);
            assertThat(rig.row(1)).isEmpty();
            rig.drop();
        }
    }

    private String lookup() {
        return Rig.lookup("postgres", server.url(database), "t", KEYED, "t.v");
    }

    private String slots() {
        return sql("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()");
    }

    private String slotsAndPublications() {
        return String.valueOf(slots().lines().count() + Long.parseLong(sql("SELECT count(*) FROM pg_publication")));
    }

    private String sql(String... statements) {
        return server.sql(database, statements);
    }
}
