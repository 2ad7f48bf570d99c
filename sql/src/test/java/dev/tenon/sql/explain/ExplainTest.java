package dev.tenon.sql.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.sql.PipelineFile;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExplainTest {
    private static final String FEEDS = """
            name: shop
            retention: 24h
            sources:
              orders: {columns: {id: long, customer: long, note: string, ts: timestamp}, time: ts, watermark: 5s, idle: 2m}
              payments: {columns: {id: long, amount: decimal, ts: timestamp}, time: ts, watermark: 10s}
              parcels: {columns: {id: long, ts: timestamp}, time: ts, watermark: 0s}
            tables:
              customers: {columns: {id: long, tier: string}, key: [id]}
            """;
    private static final String PAID =
            " payments p ON p.id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE";

    private static String explain(String query) {
        return Explain.of(PipelineFile.parse("p.yaml", FEEDS + "query: " + query, Map.of()));
    }

    /** The text without its drawing and line breaks. */
    private static String words(String joins) {
        return explain("SELECT o.id FROM orders o " + joins).replaceAll("\n[| ]*", " ");
    }

    @Test
    void saysWhatWindowsKeepAndUntilWhen() {
        String hopping =
                "SELECT o.id FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL 1 MINUTE, INTERVAL 5 MINUTES)) o"
                        + " QUALIFY RANK() OVER (PARTITION BY window_start, window_end ORDER BY id DESC) <= 3";
        assertThat(explain(hopping).replaceAll("\n[| ]*", " "))
                .contains(
                        "windows: hopping windows of 5m, every 1m, by orders.ts",
                        "kept: the rows that rank 3 or better so far, until the watermark reaches window_end",
                        "late if, when it arrives, the first of its windows has ended");
        assertThat(words("JOIN" + PAID + " GROUP BY o.id, window(o.ts, '1 hour')"))
                .contains("until the watermark reaches the window's end + 30 minutes");
    }

    @Test
    void drawsThePlanAsATree() {
        assertThat(explain("SELECT o.id, p.amount AS paid FROM orders o LEFT JOIN" + PAID + " AND p.amount > 0"))
                .isEqualTo("""
                pipeline shop
                | select: o.id, p.amount AS paid
                | results: final, because what a later row could change waits for the watermark
                `- LEFT JOIN (interval)
                   | key: o.id = p.id
                   | bound: o.ts <= p.ts <= o.ts + 30 minutes
                   | condition: p.amount > 0
                   | kept: a row of orders until the watermark passes o.ts + 30 minutes: about 30 minutes 10
                   |   seconds of event time, with the watermark's delay
                   | stored: o.id, o.ts
                   | kept: a row of payments until the watermark passes p.ts: about 10 seconds of event time, with
                   |   the watermark's delay
                   | stored: p.id, p.amount, p.ts
                   | matched: a match comes out at once
                   | unmatched: a row of orders comes out when it is no longer kept, with NULL for payments
                   +- source orders o (time ts, watermark 5s)
                   `- source payments p (time ts, watermark 10s)

                time
                  watermark: the newest event time less its delay, taking the least of orders (5s) and payments
                    (10s)
                  late: a row of orders or payments is late if, when it arrives, its time is before the watermark;
                    it joins nothing and goes to the late output
                  idle: once orders has been quiet for 2 minutes, its watermark moves on with the clock
                  idle: while payments is quiet, the watermark stands still: kept rows stay, and unmatched rows
                    wait. To move on, add idle: 2m. A file that has ended holds nothing back
                  unused: the query does not read parcels
                  unused: the query does not read customers
                """);
    }

    @Test
    void aChainKeepsTheLastSideForAsLongAsTheFirstJoinHoldsRows() {
        assertThat(
                        words(
                                "LEFT JOIN" + PAID
                                        + " JOIN parcels s ON s.id = o.id AND s.ts BETWEEN o.ts + INTERVAL '10' MINUTE AND o.ts + INTERVAL '1' DAY"))
                .contains("a row of orders+payments until the watermark passes o.ts + 1 day:")
                .contains("a row of parcels until the watermark passes s.ts + 20 minutes: about 20 minutes 10 seconds")
                .contains("an earlier join can hold its partner for 30 minutes");
    }

    @Test
    void strictBoundsAreShownAsTheyWereWritten() {
        assertThat(words(
                        "LEFT ANTI JOIN payments p ON p.id = o.id AND p.ts > o.ts AND p.ts < o.ts + INTERVAL '1' HOUR"))
                .contains(
                        "bound: o.ts < p.ts < o.ts + 1 hour",
                        "until the watermark reaches o.ts + 1 hour",
                        "or until its first partner comes");
    }

    @Test
    void windowsAreAlignedAndJudgeLatenessByTheirEnd() {
        assertThat(
                        words(
                                "FULL JOIN payments p ON p.id = o.id AND TUMBLE(o.ts, INTERVAL '1' HOUR) = TUMBLE(p.ts, INTERVAL '1' HOUR)"))
                .contains(
                        "aligned to the epoch, in UTC",
                        "its window has ended",
                        "a row of payments comes out when it is no longer kept, with NULL for orders");
    }

    @Test
    void aLookupCanMissAndATemporalJoinWaits() {
        assertThat(words("JOIN customers c ON c.id = o.customer"))
                .contains("can outrun the insert", "customers FOR SYSTEM_TIME AS OF o.ts", "no row is late");
        assertThat(words("JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer"))
                .contains(
                        "until the watermark of customers passes o.ts",
                        "while customers is quiet",
                        "at once if that watermark has already passed")
                .doesNotContain("outrun");
    }

    @Test
    void drawsUnionsAndJoinsOnEitherSide() {
        String sql = """
                SELECT u.id, x.twice FROM (SELECT id, ts FROM orders UNION ALL SELECT -id, ts - INTERVAL '1' MINUTE FROM parcels) u \
                JOIN (SELECT p.id, p.amount * 2 AS twice, p.ts FROM payments p JOIN customers c ON c.id = p.id) x \
                ON x.id = u.id AND x.ts = u.ts""";
        assertThat(explain(sql).replaceAll("\n[| ]*", " "))
                .contains(
                        "results: final, because what a later row could change waits for the watermark and a lookup",
                        "+- UNION ALL branch 1: orders.id, orders.ts branch 2: -parcels.id AS id,",
                        "time: ts, which can trail the watermark by 1 minute kept: nothing",
                        "kept: a row of orders or parcels until the watermark passes ts:",
                        "kept: a row of payments+customers until the watermark passes p.ts + 1 minute",
                        "`- COMPUTE x.twice = p.amount * 2");
    }

    @Test
    void namesWhatDiffersInFlinkWhereverItStands() {
        String query = """
                SELECT v.part, TRANSFORM(ARRAY(1, v.id), x -> LEAST(x, 5)) AS small FROM v
                JOIN payments p ON p.id = v.id / 2 WHERE INITCAP(v.part) <> 'X'""";
        String file = FEEDS.replace(
                        "note: string", "note: string, code: {type: string, expr: \"REGEXP_EXTRACT(note, '(a)', 1)\"}")
                + "views: {v: \"SELECT id, SPLIT(note, ',')[1] AS part FROM orders\"}\nquery: "
                + query.replace('\n', ' ');
        assertThat(Explain.of(PipelineFile.parse("p.yaml", file, Map.of())).replaceAll("\n[| ]*", " "))
                .containsOnlyOnce("[1] counts from 0; in Flink it counts from 1")
                .contains(
                        "REGEXP_EXTRACT(note, '(a)', 1) is empty text if nothing matches; in Flink it is NULL",
                        "LEAST(x, 5) skips NULLs",
                        "has a fraction; in Flink a quotient of integers is whole",
                        "starts a word only after a space");
    }

    @Test
    void namesTheAggregatesThatDifferInFlink() {
        assertThat(explain("SELECT AVG(id) AS mean, ARRAY_AGG(id) AS ids FROM payments GROUP BY window(ts, '1 hour')"))
                .contains(
                        "AVG(payments.id) has a fraction; in Flink the average of integers is whole",
                        "ARRAY_AGG(payments.id) skips NULLs");
    }

    @Test
    void saysNothingOfFlinkWhereItAgrees() {
        assertThat(explain("SELECT amount / 2 AS half, MAP('k', id)['k'] AS k, HOUR(ts) AS h FROM payments"))
                .doesNotContain("Flink");
    }

    @Test
    void retentionGoesByTheWallClock() {
        assertThat(words("JOIN payments p ON p.id = o.id"))
                .contains("for 1 day of wall-clock time after it arrives", "no row is late");
    }
}
