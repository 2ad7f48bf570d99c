package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.snapshot;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.WITHIN_TEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Output;
import dev.tenon.state.Backend;
import dev.tenon.state.Refusal;
import dev.tenon.state.keyed.Tuning;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Views, unions, UNNEST, EXISTS and IN. */
@ParameterizedClass
@CsvSource({"MEMORY, 1", "REDIS, 3"})
class ShapeTest {
    private static final String COLUMNS = "columns: {id: string, k: long, v: string, ts: timestamp}";

    @Parameter(0)
    Backend backend;

    @Parameter(1)
    int shards;

    private String file(String query) {
        return """
                shards: %2$s
                sources:
                  a: {%1$s, time: ts, watermark: 0s}
                  b: {%1$s, time: ts, watermark: 0s}
                  c: {%1$s, time: ts, watermark: 0s}
                tables:
                  t: {%1$s, key: [k]}
                query: |
                  %3$s
                """.formatted(COLUMNS, shards, query);
    }

    private Timeline timeline(String query) {
        return Timeline.on(backend, file(query));
    }

    private static Timeline allReach(Timeline timeline, double seconds) {
        return timeline.send(row("c-at-" + seconds, seconds).key(-3L)).tickAt(seconds);
    }

    @Test
    void aRowThatComesThroughTwoBranchesIsCountedOnceAndHasTwoIds() {
        Timeline timeline = timeline("WITH x AS (SELECT id, k FROM a) SELECT * FROM x UNION ALL SELECT * FROM x"
                        + " UNION ALL SELECT NULL, 0.5 FROM b")
                .send(row("a1", 1), row("a1", 1), row("b1", 2))
                .expect("a1 1", "a1 1", "NULL 0.5")
                .expectCounts("a", 1, 1, 0, 0);
        assertThat(timeline.taken).map(Output::id).doesNotHaveDuplicates();
        assertThat(timeline.taken)
                .map(Output::timeMicros)
                .containsOnly(OptionalLong.of(Event.micros(1)), OptionalLong.of(Event.micros(2)));
    }

    @Test
    void nestedValuesAreKeysAndComeOutOfTheStoreAsTheyWentIn() {
        timeline(
                        "SELECT TRANSFORM(a.parts, p -> p.m['a1'] || b.id)[0] AS r"
                                + " FROM (SELECT ARRAY(k, NULL) AS ks, ARRAY(STRUCT(MAP(id, 1.50) AS m)) AS parts, ts FROM a) a"
                                + " JOIN b ON a.ks = ARRAY(b.k * 1.0, NULL) AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND")
                .send(row("a1", 1).key(7L), row("a2", 1).key(8L))
                .expectNothing()
                .crashAndRestart()
                .send(row("b1", 2).key(7L), row("b2", 2).key(9L))
                .expect("1.50b1");
    }

    @Test
    void aJoinWaitsForTheUnmatchedRowsOfAJoinOnItsRight() {
        Timeline timeline = timeline("SELECT c.id AS x, a.id AS y, b.id AS z FROM c LEFT JOIN (a LEFT JOIN b ON "
                        + WITHIN_TEN + ") ON a.k = c.k AND a.ts = c.ts")
                .send(row("c1", 1), row("a1", 1), row("c2", 1).key(2L));
        allReach(timeline, 5).expectNothing().crashAndRestart();
        allReach(timeline, 12).expect("c1 a1 NULL", "c2 NULL NULL");
    }

    @Test
    void computedColumnsOfOneNameStayApartInTheStateAndAreNullWhenPadded() {
        Timeline timeline = timeline("WITH a AS (SELECT id, k + 0 AS k, 'left' AS n, ts FROM a),"
                        + " b AS (SELECT k, 'right' AS n, ts + INTERVAL '1' SECOND AS ts FROM b)"
                        + " SELECT a.id AS x, a.n AS y, b.n AS z FROM a LEFT JOIN b ON " + WITHIN_TEN
                        + " JOIN c ON c.k = a.k AND c.ts = a.ts")
                .send(
                        row("a1", 1),
                        row("a2", 1).key(2L),
                        row("b1", 0),
                        row("b2", 11).key(2L))
                .crashAndRestart()
                .send(row("c1", 1), row("c2", 1).key(2L));
        allReach(timeline, 20).expect("a1 left right", "a2 left NULL");
    }

    @Test
    void aViewOfATableIsLookedUpAndItsConstantsAreNullWithoutARow() {
        timeline(
                        "SELECT a.id AS x, g.tag FROM a LEFT JOIN (SELECT k AS c, 'gold' AS tag FROM t WHERE id <> 't2') g ON g.c = a.k")
                .send(snapshot(1, "t1", 0), snapshot(2, "t2", 0), ready())
                .send(row("a1", 1), row("a2", 1).key(2L), row("a3", 1).key(3L))
                .tick()
                .expect("a1 gold", "a2 NULL", "a3 NULL");
    }

    @Test
    void unnestNumbersItsRowsAndALeftJoinKeepsARowWithNone() {
        Timeline timeline = timeline(
                        "SELECT id, u.x, u.n FROM a LEFT JOIN UNNEST(SPLIT(v, ';')) WITH ORDINALITY AS u (x, n)"
                                + " ON x <> 'no'")
                .send(row("a1", 1).value("p;no;p"), row("a2", 1), row("a3", 1).value("no"))
                .expect("a1 p 1", "a1 p 3", "a2 NULL NULL", "a3 NULL NULL");
        assertThat(timeline.taken).map(Output::id).doesNotHaveDuplicates();
    }

    @Test
    void sparksGeneratorsReadMapsAndStructs() {
        timeline("SELECT m.key, value, s.n, explode(ARRAY(7, 8)) AS e FROM a LATERAL VIEW explode(STR_TO_MAP(v)) m"
                        + " LATERAL VIEW OUTER posexplode(ARRAY(STRUCT(k AS n))) p AS i, s WHERE i = 0")
                .send(row("a1", 1).value("x:y"), row("a2", 1))
                .expect("x y 1 7", "x y 1 8");
    }

    @Test
    void aHugeArrayComesOutInPages() {
        String many = IntStream.range(0, 20_000).mapToObj(Integer::toString).collect(Collectors.joining(";"));
        Timeline timeline = timeline("SELECT explode(SPLIT(v, ';')) AS x FROM a")
                .tuned(new Tuning(1 << 14, 1_600_000, 512, 4096, 768, Long.MAX_VALUE))
                .send(row("a1", 1).value(many));
        assertThat(timeline.taken.size()).isLessThan(10_000);
        assertThat(timeline.crashAndRestart().tick().news()).hasSize(20_000).doesNotHaveDuplicates();
        timeline.expectStateRows(0);
    }

    @Test
    void existsUnderOrIsAnsweredForEachRow() {
        Timeline timeline = timeline("SELECT id, EXISTS (SELECT 1 FROM t WHERE t.k = a.k) AS known FROM a"
                        + " WHERE v = 'vip' OR NOT EXISTS (SELECT 1 FROM b WHERE " + WITHIN_TEN + ")")
                .send(snapshot(1, "t1", 0), ready())
                .send(row("a1", 1).value("vip"), row("a2", 1), row("a3", 1).key(3L), row("b1", 2), row("b2", 3));
        timeline.tickAt(20).expect("a1 true", "a3 false");
    }

    @Test
    void notInOverATableFollowsSqlsRulesForNull() {
        timeline("SELECT id FROM a WHERE v NOT IN (SELECT v FROM t WHERE id <> 'off')")
                .send(snapshot(1, "off", 0), ready())
                .send(row("a1", 1), row("a2", 1).value("x"))
                .tick()
                .expect("a1", "a2")
                .send(update(2, "t2", "x", 2))
                .send(row("a3", 3), row("a4", 3).value("x"), row("a5", 3).value("y"))
                .tick()
                .expect("a5")
                .send(update(3, "t3", 4))
                .send(row("a6", 5).value("y"))
                .tick()
                .expectNothing();
    }

    @Test
    void inAsAValueCanBeNull() {
        timeline("SELECT id, v IN (SELECT v FROM t) AS listed FROM a")
                .send(update(1, "t1", "x", 0), ready())
                .send(row("a1", 1).value("x"), row("a2", 1).value("y"), row("a3", 1))
                .tick()
                .expect("a1 true", "a2 false", "a3 NULL")
                .send(update(2, "t2", 2))
                .send(row("a4", 3).value("x"), row("a5", 3).value("y"))
                .tick()
                .expect("a4 true", "a5 NULL");
    }

    @Test
    void notInWithOnlyATimeBoundFollowsThemWithinTheBound() {
        timeline(
                        "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b WHERE b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND)")
                .send(row("a1", 1), row("a2", 1).key(2L), row("a3", 1).key(null), row("b1", 2))
                .send(row("a4", 5).key(null), row("a5", 10), row("b2", 11).key(null))
                .tickAt(20)
                .expect("a2", "a4");
    }

    @Test
    void aCorrelatedNotInFollowsThemForEachKey() {
        timeline("SELECT id FROM a WHERE v NOT IN (SELECT v FROM b WHERE " + WITHIN_TEN + ")")
                .send(
                        row("a1", 1).value("x"),
                        row("a2", 1).value("y"),
                        row("a3", 1),
                        row("b1", 2).value("x"))
                .send(
                        row("a4", 1).key(2L).value("x"),
                        row("b2", 2).key(2L),
                        row("a5", 1).key(3L))
                .tickAt(20)
                .expect("a2", "a5");
    }

    @Test
    void anotherExpressionInAViewDoesNotFitTheStoredRows() {
        String query = "SELECT a.n FROM (SELECT k, ts, k + 1 AS n FROM a) a JOIN b ON " + WITHIN_TEN;
        timeline(query)
                .send(row("a1", 1))
                .expectRefusal(
                        timeline -> timeline.restartAs(file(query.replace("k + 1", "k + 2")))
                                .send(row("b1", 2)),
                        Refusal.Reason.STOPPED,
                        "does not fit its stored state");
    }
}
