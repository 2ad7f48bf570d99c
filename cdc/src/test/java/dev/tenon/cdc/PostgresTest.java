package dev.tenon.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PostgresTest {
    private static final String CUSTOMERS = "CREATE TABLE customers (id int PRIMARY KEY, tier text DEFAULT 'basic')";

    private final PostgresServer server = PostgresServer.shared();
    private final String database = server.freshDatabase();
    private final String url = server.url(database);

    @Test
    void everyKindOfChangeReachesTheTable() {
        String table = "\"Odd, \"\"name\"\"?\"";
        sql(
                "CREATE TABLE %s (id int PRIMARY KEY, tier text DEFAULT 'basic', bio text)".formatted(table),
                "ALTER TABLE %s ALTER bio SET STORAGE EXTERNAL".formatted(table),
                "INSERT INTO %s VALUES (1, 'gold', repeat('x', 9000)), (2, NULL, 'short')".formatted(table));
        try (Rig rig = new Rig(Rig.lookup("postgres", url, table, "t.tier, LENGTH(t.bio) AS bio")).start()) {
            assertThat(rig.row(1)).isEqualTo("{'tier':'gold','bio':9000}");
            assertThat(rig.row(2)).isEqualTo("{'tier':null,'bio':5}");

            sql("UPDATE %s SET tier = 'platinum' WHERE id = 1".formatted(table));
            assertThat(rig.row(1)).isEqualTo("{'tier':'platinum','bio':9000}");

            sql("DELETE FROM %s WHERE id = 2".formatted(table), "UPDATE %s SET id = 3 WHERE id = 1".formatted(table));
            assertThat(rig.row(3)).isEqualTo("{'tier':'platinum','bio':9000}");
            assertThat(rig.row(1) + rig.row(2)).isEmpty();

            sql(
                    "ALTER TABLE %s ADD extra int DEFAULT 7".formatted(table),
                    "TRUNCATE " + table,
                    "INSERT INTO %s (id) VALUES (4)".formatted(table));
            assertThat(rig.row(4)).isEqualTo("{'tier':'basic','bio':null}");
            assertThat(rig.row(3)).isEmpty();
            assertThat(rig.warnings).isEmpty();
            rig.close();

            sql("UPDATE %s SET tier = 'while down'".formatted(table));
            try (Rig again = new Rig(Rig.lookup("postgres", url, table, "t.tier, LENGTH(t.bio) AS bio")
                            .replaceFirst("name: .*", "name: " + rig.pipeline.name()))
                    .start()) {
                assertThat(again.row(4)).isEqualTo("{'tier':'while down','bio':null}");
            }
        }
    }

    @Test
    void everyCommonTypeIsTheSameInTheSnapshotAndInTheLog() {
        sql("CREATE TYPE mood AS ENUM ('calm')", "CREATE DOMAIN cents AS bigint", """
                CREATE TABLE kinds (id int PRIMARY KEY, big bigint, price numeric(22,2), free numeric, ratio real, ok boolean,
                  local timestamp, millis timestamp(3), zoned timestamptz, day date, clock time, uid uuid, doc jsonb, mood mood,
                  tags text[] DEFAULT '{}', raw bytea, code char(2), cents cents)""");
        String insert = """
                INSERT INTO kinds VALUES (%d, 9007199254740993, 12345678901234567890.10, 0.125, 1.1, true,
                  '2024-03-10 02:30:00.000001', '2024-03-10 02:30:00.5', '2024-03-10 10:30:00+08', '1969-12-31', '10:15:30',
                  'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1.10]}', 'calm', '{x,y}', 'hi', 'zü', 5)""";
        String expected =
                "{'id':%d,'big':9007199254740993,'price':12345678901234567890.10,'free':0.125,'ratio':1.1,'ok':true,"
                        + "'local':'2024-03-10T02:30:00.000001Z','millis':'2024-03-10T02:30:00.500Z','zoned':'2024-03-10T02:30:00Z',"
                        + "'day':'1969-12-31','clock':'10:15:30','uid':'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11','doc':{'a':[1.10]},"
                        + "'mood':'calm','tags':['x','y'],'raw':'aGk=','code':'zü','cents':5}";
        sql(insert.formatted(1));
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "kinds", "t.*")).start(true)) {
            assertThat(rig.row(1)).as("%s", rig.others).isEqualTo(expected.formatted(1));
            sql(insert.formatted(2));
            assertThat(rig.row(2)).isEqualTo(expected.formatted(2));
        }
        assertThat(slotsAndPublications()).as("what a trial leaves").isEqualTo("0");
    }

    @Test
    void arraysAndJsonAreReadIntoNestedColumnsAndSurviveAnUpdateThatLeavesThemOut() {
        sql(
                "CREATE TABLE nests (id int PRIMARY KEY, n int, prices numeric(6,2)[], times timestamptz[], doc jsonb, large bigint[])",
                "ALTER TABLE nests ALTER large SET STORAGE EXTERNAL");
        String insert = """
                INSERT INTO nests VALUES (%d, 0, '{1.5,NULL}', '{2024-03-10 10:30:00+08}', '{"items": [{"qty": 2}]}',
                  ARRAY(SELECT generate_series(1, 1000)))""";
        String columns = "columns: {id: long, n: long, prices: array<decimal>, times: array<timestamp>, "
                + "doc: \"struct<items: array<struct<qty: long>>>\", large: array<long>}";
        String expected =
                "{'n':%d,'prices':[1.50,null],'times':['2024-03-10T02:30:00Z'],'doc':{'items':[{'qty':2}]},'most':1000}";
        sql(insert.formatted(1));
        String select = "t.n, t.prices, t.times, t.doc, ARRAY_MAX(t.large) AS most";
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "nests", columns, select)).start(true)) {
            assertThat(rig.row(1)).as("%s", rig.others).isEqualTo(expected.formatted(0));
            sql("UPDATE nests SET n = 1", insert.formatted(2));
            assertThat(rig.row(2)).isEqualTo(expected.formatted(0));
            assertThat(rig.row(1)).isEqualTo(expected.formatted(1));
        }
    }

    @Test
    void rareValuesAreReadWhateverTheDatabaseIsSetToPrint() {
        String negativeScale = Integer.parseInt(sql("SHOW server_version_num")) >= 150_000 ? "(5,-2)" : "";
        sql("""
                CREATE TABLE rare (id int PRIMARY KEY, raw bytea, span interval, ratio float8, zero timestamp NOT NULL DEFAULT '2024-03-01',
                  old timestamptz NOT NULL DEFAULT now(),
                  days date[] DEFAULT '{}', clocks time[], locals timestamp[], zoned timestamptz[], bits varbit DEFAULT '1', hundreds numeric%s DEFAULT 100, note text)""".formatted(negativeScale));
        for (String setting : List.of(
                "bytea_output = escape",
                "intervalstyle = sql_standard",
                "extra_float_digits = 0",
                "timezone = 'Asia/Kolkata'")) {
            sql("ALTER DATABASE %s SET %s".formatted(database, setting));
        }
        String insert = """
                INSERT INTO rare VALUES (%d, '\\x00ff5c', 'P-1Y2D', 0.30000000000000004, '0001-01-01', '1500-02-20 01:02:03.5Z',
                  '{1500-02-20}', '{10:15:30.000001}', '{1500-02-20 01:02:03}', '{2024-03-10 10:30:00+08}', '0010', 12300,
                  '__debezium_unavailable_value')""";
        String expected =
                "{'id':%d,'raw':'AP9c','span':'P-1Y0M2DT0H0M0S','ratio':0.30000000000000004,'zero':'0001-01-01T00:00:00Z',"
                        + "'old':'1500-02-20T01:02:03.500Z','days':['1500-02-20'],'clocks':['10:15:30.000001'],'locals':['1500-02-20T01:02:03'],"
                        + "'zoned':['2024-03-10T02:30:00Z'],'bits':'0010','hundreds':12300,'note':'__debezium_unavailable_value'}";
        sql(insert.formatted(1));
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "rare", "t.*")).start(true)) {
            assertThat(rig.row(1)).isEqualTo(expected.formatted(1));
            sql(insert.formatted(2));
            assertThat(rig.row(2)).isEqualTo(expected.formatted(2));
            sql(
                    "DELETE FROM rare WHERE id = 1",
                    "INSERT INTO rare (id, hundreds, bits, days) VALUES (3, NULL, NULL, NULL)");
            assertThat(rig.row(1)).isEmpty();
            assertThat(rig.row(3))
                    .contains("'zero':'2024-03-01T00:00:00Z'", "'days':null", "'bits':null", "'hundreds':null");
            assertThat(rig.warnings).isEmpty();
        }
    }

    @Test
    void aQuietDatabaseNeitherStallsATemporalJoinNorKeepsItsLog() {
        sql(
                CUSTOMERS,
                "INSERT INTO customers VALUES (1, 'gold')",
                "CREATE TABLE empty (id int PRIMARY KEY)",
                "CREATE TABLE other (n int)");
        String text = """
                name: %1$s
                sources:
                  probes: {columns: {id: long, ts: timestamp}, time: ts, watermark: 1h}
                tables:
                  c: {from: {postgres: {url: "%2$s", table: public.customers}}}
                  e: {from: {postgres: {url: "%2$s", table: empty}}}
                query: |
                  SELECT c.tier, e.id FROM probes p
                  JOIN c FOR SYSTEM_TIME AS OF p.ts ON c.id = p.id LEFT JOIN e ON e.id = p.id
                """.formatted(Rig.newName(), url);
        try (Rig rig = new Rig(text)) {
            rig.send("{\"id\":1,\"ts\":%d}".formatted(System.currentTimeMillis() - 60_000));
            rig.start().await("the row that came before the snapshot", () -> !rig.results.isEmpty());
            assertThat(rig.results).containsExactly("{\"tier\":\"gold\",\"id\":null}");
            assertThat(rig.engine.status().beforeSnapshot()).isOne();
            assertThat(slotsAndPublications()).isEqualTo("2");
        }
        try (Rig rig = new Rig(text).start()) {
            rig.send("{\"id\":1,\"ts\":%d}".formatted(System.currentTimeMillis()));
            rig.await("a row of now", () -> !rig.results.isEmpty());
            Queue<Map<String, String>> overtaken = new ArrayDeque<>(List.of(rig.checkpoint()));
            String written = sql("INSERT INTO other SELECT generate_series(1, 10000)", "SELECT pg_current_wal_lsn()");
            rig.await(
                    "the slot moves on",
                    () ->
                            sql("SELECT confirmed_flush_lsn > '%s' FROM pg_replication_slots WHERE database = current_database()"
                                            .formatted(written))
                                    .equals("t"));
            assertThat(rig.engine.status().slotLags()).containsOnlyKeys("c", "e");
            assertThat(DatabaseConnector.problems(
                            rig.capture(), () -> overtaken.isEmpty() ? rig.checkpoint() : overtaken.remove()))
                    .as("a check during which the reader moves on")
                    .isEmpty();
        }
    }

    @Test
    void aSnapshotThatIsTakenAgainLeavesNothingOfTheFirstAndAStaleReplicaStandsBy() {
        sql(CUSTOMERS, "INSERT INTO customers SELECT generate_series(1, 9000), 'old'");
        String text = Rig.lookup("postgres", url, "customers", "t.tier");
        try (Rig first = new Rig(text).severAfter(1).start();
                Rig second = new Rig(text)) {
            Await.until("a part of the snapshot is stored", first::isSevered);
            assertThat(second.engine.status().tables().get("t").ready()).isFalse();
            sql("DELETE FROM customers WHERE id = 1", "UPDATE customers SET tier = 'new' WHERE id = 2");

            second.start();
            assertThat(List.of(second.row(1), second.row(2), second.row(9000)))
                    .containsExactly("", "{'tier':'new'}", "{'tier':'old'}");

            first.severAfter(Integer.MAX_VALUE);
            Await.until("the first stands by", () -> first.warnings.toString().contains("stands by"));
            assertThat(second.row(1)).isEmpty();

            second.close();
            sql("UPDATE customers SET tier = 'last' WHERE id = 2");
            assertThat(first.row(2)).isEqualTo("{'tier':'last'}");
        }
    }

    @Test
    void aCrashAtTheSnapshotsEndLosesNoChange() {
        sql(CUSTOMERS, "INSERT INTO customers VALUES (1, 'gold'), (2, 'gold')");
        String text = Rig.lookup("postgres", url, "customers", "t.tier");
        new Rig(text).crashAtSnapshotEnd();
        sql("DELETE FROM customers WHERE id = 1");
        try (Rig rig = new Rig(text).start()) {
            assertThat(rig.row(1)).isEqualTo("");
            assertThat(rig.row(2)).isEqualTo("{'tier':'gold'}");
            assertThat(rig.warnings).isEmpty();
        }
    }

    @Test
    void aSourceGivesEachInsertOnceThroughRestarts() {
        sql(
                "CREATE TABLE orders (n int, ts timestamptz)",
                "ALTER TABLE orders REPLICA IDENTITY FULL",
                "INSERT INTO orders SELECT n / 2, date_trunc('hour', now()) - n / 2 * interval '1 minute' FROM generate_series(0, 4999) n");
        String text = """
                name: %s
                sources:
                  orders: {time: ts, watermark: 1s, from: {postgres: {url: "%s", table: orders, skip-changes: true}}}
                query: |
                  SELECT a.n FROM orders a LEFT SEMI JOIN orders b ON a.n = b.n AND a.ts = b.ts
                """.formatted(Rig.newName(), url);
        try (Rig rig = new Rig(text).start()) {
            rig.await(
                    "the snapshot, newest row first",
                    () -> rig.engine.status().watermarkMicros().isPresent());
            assertThat(rig.results).hasSize(5000);
            assertThat(rig.others).isEmpty();
        }
        // The rows of a COPY share their positions in the log.
        String file = sql("SHOW data_directory") + "/orders.tsv";
        sql(
                "COPY (SELECT -n, now() FROM generate_series(1, 5000) n) TO '" + file + "'",
                "COPY orders FROM '" + file + "'");
        sql(
                "UPDATE orders SET n = n WHERE n = 1",
                "DELETE FROM orders WHERE n = 2",
                "INSERT INTO orders VALUES (-9999, now())");
        try (Rig rig = new Rig(text).start()) {
            rig.await("the first of a long transaction", () -> !rig.results.isEmpty());
        }
        try (Rig rig = new Rig(text).start()) {
            sql("INSERT INTO orders VALUES (-10000, now())");
            rig.await("the last insert", () -> rig.results.contains("{\"n\":-10000}"));
            assertThat(rig.engine.status().sources().get("orders").accepted()).isEqualTo(10_002);
            assertThat(rig.engine.status().results()).isEqualTo(10_002);
        }
    }

    @Test
    void aLookupFindsTheRowThatWasCommittedJustBeforeIt() {
        sql(CUSTOMERS);
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "customers", "t.tier")).start(true);
                Rig other = new Rig(Rig.lookup("postgres", url, "customers", "t.tier")).start(true)) {
            for (int id = 1; id <= 20; id++) {
                // The other pipeline's heartbeats reach this slot too.
                other.send("{\"probe\":0}");
                sql("SET synchronous_commit = off", "INSERT INTO customers VALUES (%d, 'new')".formatted(id));
                assertThat(rig.probe(id)).isEqualTo("{'tier':'new'}");
            }
        }
    }

    @Test
    void aChangeThatWaitedForALockFollowsTheChangesThatItWaitedFor() throws Exception {
        sql(CUSTOMERS);
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "customers", "t.tier")).start(true);
                Connection first = server.connect(database);
                Statement statement = first.createStatement()) {
            rig.catchUp();
            first.setAutoCommit(false);
            statement.execute("INSERT INTO customers VALUES (1, 'first')");
            CompletableFuture<String> second =
                    CompletableFuture.supplyAsync(() -> sql("INSERT INTO customers VALUES (1, 'second')"));
            Await.until(
                    "the second insert is logged and waits",
                    () ->
                            !sql("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
                                    .isEmpty());
            statement.execute("DELETE FROM customers WHERE id = 1");
            first.commit();
            second.join();

            assertThat(rig.row(1)).isEqualTo("{'tier':'second'}");
        }
    }

    @Test
    void anUpdateKeepsEveryLargeValueThatItLeftAlone() {
        List<String> values = List.of(
                "array_fill(0.5::float8, ARRAY[900])",
                "array_fill(1::int2, ARRAY[40, 40])",
                "array_fill(true, ARRAY[3000])",
                "array_fill(1.10, ARRAY[900])",
                "array_fill('2024-01-01'::date, ARRAY[900])",
                "array_fill('2024-01-01'::timestamptz, ARRAY[900])",
                "array_fill('1 day'::interval, ARRAY[900])",
                "array_fill('calm'::mood, ARRAY[900]) || NULL::mood",
                "ROW(repeat('x', 3000), 1)::pair",
                "repeat('1', 30000)::varbit",
                "('<a>' || repeat('x', 3000) || '</a>')::xml",
                "convert_to(repeat('x', 3000), 'UTF8')");
        String select = IntStream.range(0, values.size())
                .mapToObj(i -> values.get(i) + " AS c" + i)
                .collect(Collectors.joining(", "));
        sql(
                "CREATE TYPE mood AS ENUM ('calm')",
                "CREATE TYPE pair AS (a text, b int)",
                "CREATE TABLE large AS SELECT 1 AS id, 0 AS other, %s WITH NO DATA".formatted(select),
                "ALTER TABLE large ADD PRIMARY KEY (id), ALTER c0 SET NOT NULL");
        IntStream.range(0, values.size())
                .forEach(i -> sql("ALTER TABLE large ALTER c%d SET STORAGE EXTERNAL".formatted(i)));
        sql("INSERT INTO large SELECT 1, 0, " + select);
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "large", "t.*")).start(true)) {
            String loaded = rig.row(1);
            long loadId = rig.loadId();
            assertThat(loaded)
                    .contains("[0.5,0.5", "[[1,1", "['1 day',", "'calm',null]", "'(xxx")
                    .doesNotContain(":null");

            sql("UPDATE large SET other = 1", "UPDATE large SET id = 2", "INSERT INTO large SELECT 3, 0, " + select);

            assertThat(rig.row(2)).isEqualTo(loaded.replace("'id':1,'other':0", "'id':2,'other':1"));
            assertThat(rig.row(3)).isEqualTo(loaded.replace("'id':1", "'id':3"));
            assertThat(rig.loadId()).isEqualTo(loadId);
        }
    }

    @Test
    void aGeneratedColumnHasItsValueThoughTheLogLacksIt() {
        String virtual = Integer.parseInt(sql("SHOW server_version_num")) >= 180_000 ? "VIRTUAL" : "STORED";
        sql(
                """
                CREATE TABLE people (id int PRIMARY KEY, name text, bio text, other int,
                  loud text GENERATED ALWAYS AS (upper(name) || '?') %s,
                  size int GENERATED ALWAYS AS (length(bio)) STORED,
                  total numeric(8,1) GENERATED ALWAYS AS (length(name) + length(bio)) %1$s)""".formatted(virtual),
                "ALTER TABLE people ALTER bio SET STORAGE EXTERNAL",
                "INSERT INTO people VALUES (1, 'ann', repeat('x', 9000))");
        String columns = "columns: {id: long, loud: string, size: long, total: decimal}";
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "people", columns, "t.loud, t.size, t.total")).start(true)) {
            assertThat(rig.row(1)).isEqualTo("{'loud':'ANN?','size':9000,'total':9003.0}");
            long loadId = rig.loadId();

            sql("INSERT INTO people VALUES (2, E'o''\\\\', NULL)", "UPDATE people SET other = 1");
            assertThat(rig.rows(1, 2))
                    .containsExactly(
                            "{'loud':'ANN?','size':9000,'total':9003.0}",
                            "{'loud':'O'\\\\?','size':null,'total':null}");
            sql("UPDATE people SET name = 'anna' WHERE id = 1");
            assertThat(rig.row(1)).isEqualTo("{'loud':'ANNA?','size':9000,'total':9004.0}");
            assertThat(rig.loadId()).isEqualTo(loadId);

            sql("UPDATE people SET name = 'a' WHERE id = 1; UPDATE people SET id = 3, bio = 'y' WHERE id = 1");
            assertThat(rig.rows(1, 3)).containsExactly("", "{'loud':'A?','size':1,'total':2.0}");
        }
    }

    @Test
    void moneyHasTheSameDigitsInTheSnapshotAndInTheLog() {
        sql(
                "CREATE TABLE prices (id int PRIMARY KEY, price money NOT NULL DEFAULT 1)",
                "INSERT INTO prices VALUES (1, 12.5), (2, -20000000)");
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "prices", "t.price")).start(true)) {
            rig.catchUp();
            sql("INSERT INTO prices SELECT id + 2, price FROM prices");

            assertThat(rig.rows(1, 3)).containsOnly("{'price':12.50}");
            assertThat(rig.rows(2, 4)).containsOnly("{'price':-20000000.00}");
        }
    }

    @Test
    void anOptionThatNamesAMissingClassIsNamed() {
        sql("CREATE TABLE plain (id int PRIMARY KEY)");
        String text = Rig.lookup("postgres", url, "plain", "t.id")
                .replace("table: 'plain'", "table: plain, options: {converters: own, own.type: com.example.Own}");
        try (Rig rig = new Rig(text).start(true)) {
            assertThat(rig.awaitFailure())
                    .contains("the option own.type", "names the class com.example.Own", "remove the option");
        }
    }

    @Test
    void columnsMatchWithoutTheirCaseAndSeparatorsInAnyScript() {
        sql(
                "CREATE TABLE \"größen\" (id int PRIMARY KEY, \"Full Name\" text, \"maß\" int, till date, odd numeric)",
                "INSERT INTO \"größen\" VALUES (1, 'a', 1, '2024-01-01', 'NaN')");
        String columns =
                "columns: {id: long, full_name: string, size: {type: long, path: maß}, till: date, later: {type: long, optional: true}}";
        try (Rig rig = new Rig(Rig.lookup("postgres", url, "größen", columns, "t.full_name, t.size, t.till, t.later"))
                .start(true)) {
            assertThat(rig.row(1)).isEqualTo("{'full_name':'a','size':1,'till':'2024-01-01','later':null}");
            sql("UPDATE \"größen\" SET \"Full Name\" = 'b', \"maß\" = 2, till = 'infinity'");
            assertThat(rig.row(1)).isEqualTo("{'full_name':'b','size':2,'till':'9999-12-31','later':null}");
            assertThat(rig.warnings).isEmpty();
        }
    }

    @Test
    void eachProblemComesWithAStatementThatFixesIt() {
        sql(
                "CREATE SCHEMA shop",
                "CREATE TABLE shop.customers (id int, tier text)",
                "INSERT INTO shop.customers VALUES (1, 'gold')",
                "CREATE ROLE \"Reader\" LOGIN PASSWORD 'p@ss/w:rd'");
        String text = Rig.lookup("postgres", server.url(database, "Reader", "p@ss/w:rd"), "shop.customers", "t.tier");
        assertThatThrownBy(() -> new Rig(text))
                .hasMessageContaining("ALTER TABLE \"shop\".\"customers\" ADD PRIMARY KEY (\"id\");");
        assertThatThrownBy(() -> new Rig(text.replace("w:rd", "wrong")))
                .hasMessageContaining("authentication failed")
                .hasMessageNotContaining("p@ss");
        assertThatThrownBy(() -> new Rig(text.replace(".customers", ".nobody")))
                .hasMessageContaining("has no table shop.nobody");

        try (Rig rig = new Rig(text.replace("t: {", "t: {key: [id], "))) {
            // The statement that publishes the table comes only once it has an identity.
            for (int problems : List.of(4, 1)) {
                assertThat(rig.problems())
                        .hasSize(problems)
                        .allSatisfy(problem -> sql(problem.lines().toList().get(1)));
            }
            assertThat(rig.problems()).isEmpty();
            assertThat(rig.start().row(1)).isEqualTo("{'tier':'gold'}");
        }
    }

    private String slotsAndPublications() {
        return sql(
                "SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database()) + (SELECT count(*) FROM pg_publication)");
    }

    private String sql(String... statements) {
        return server.sql(database, statements);
    }
}
