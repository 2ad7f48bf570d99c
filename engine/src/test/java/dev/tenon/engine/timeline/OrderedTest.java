package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.WindowQueries.file;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.engine.EngineSettings;
import dev.tenon.state.Backend;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** OVER, the first of each key and ASOF JOIN: when their rows come out, and what they keep. */
@ParameterizedClass
@CsvSource({"MEMORY, 1", "REDIS, 3"})
class OrderedTest {
    private static final String IN_ORDER = "PARTITION BY k ORDER BY ts";
    private static final String FIRSTS = "SELECT id FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY v ORDER BY ts) = 1";
    private static final String AS_OF = "SELECT a.id, b.id AS partner FROM a ASOF LEFT JOIN b ON a.k = b.k AND ";

    @Parameter(0)
    Backend backend;

    @Parameter(1)
    int shards;

    @Test
    void aRowComesOutOnceTheWatermarkHasPassedIt() {
        timeline("SELECT id, LAG(id) OVER w AS before, ROW_NUMBER() OVER w AS n FROM a WINDOW w AS (" + IN_ORDER + ")")
                .send(row("a2", 10), row("a1", 5))
                .expectNothing()
                .tick()
                .expect("a1 NULL 1")
                .crashAndRestart()
                .send(row("a0", 10), row("a3", 10.000001))
                .tick()
                .expect("a0 a1 2", "a2 a0 3")
                .send(end("a"))
                .tick()
                .expect("a3 a2 4")
                .expectStateRows(0);
    }

    @Test
    void aRangeHoldsItsStartAndAllPeersAndItsKeyGoesWhenItIsEmpty() {
        timeline("SELECT id, COUNT(*) OVER (" + IN_ORDER
                        + " RANGE BETWEEN INTERVAL '10' SECOND PRECEDING AND CURRENT ROW) AS n FROM a")
                .send(
                        row("a1", 0),
                        row("a2", 10),
                        row("a3", 10),
                        row("a4", 10.000001),
                        row("a8", 20.000001).key(2L))
                .tick()
                .expect("a1 1", "a2 3", "a3 3", "a4 3")
                .send(row("a5", 20.000001), row("a9", 99).key(3L))
                .tick()
                .expect("a5 2", "a8 1")
                .expectStateRows(1);
    }

    @Test
    void aKeyThatHasATimeGoesWhenThatTimeHasPassed() {
        timeline("SELECT id, LAG(id) OVER (PARTITION BY window_start, window_end ORDER BY ts) AS before FROM "
                        + WindowQueries.over("TUMBLE", 10))
                .send(row("a1", 1), row("a2", 2), row("a3", 11), row("a4", 99))
                .tick()
                .expect("a1 NULL", "a2 a1", "a3 NULL")
                .expectStateRows(1);
    }

    @Test
    void theFirstOfAKeyIsTheEarliestAndALateRowIsLateWhateverIsSelected() {
        timeline(FIRSTS)
                .send(row("a2", 100).value("x"), row("a1", 99).value("x"))
                .expectStateRows(1)
                .tick()
                .expect("a1")
                .send(row("a0", 50).value("y"))
                .expect("late a0")
                .after(3600)
                .send(row("a3", 101).value("x"), end("a"))
                .tick()
                .expectNothing()
                .expectStateRows(0);
    }

    @Test
    void aKeyIsRememberedForTheRetention() {
        Timeline.on(backend, "retention: 60s\nshards: " + shards + "\n" + file(FIRSTS, 0))
                .send(row("a1", 1).value("x"), row("a2", 2).value("x"))
                .tick()
                .expect("a1")
                .after(59)
                .tick()
                .expectStateRows(1)
                .after(2)
                .tick()
                .expectStateRows(0)
                .send(row("a3", 200).value("x"), end("a"))
                .tick()
                .expect("a3");
    }

    @Test
    void aKeyIsRememberedAfterTheSourcesEndWhileATemporalJoinStillHoldsRows() {
        String query = FIRSTS.replace("id FROM a", "a.id FROM a JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k")
                .replace("v ORDER BY ts", "a.v ORDER BY a.ts");
        Timeline.on(backend, "retention: 60s\nshards: " + shards + "\n" + file(query, 0))
                .send(update(1, "old", 0), ready(), update(1, "new", 5))
                .send(row("a1", 1).value("x"), row("a2", 9).value("x"), end("a"))
                .tick()
                .expect("a1")
                .send(end("t"))
                .tick()
                .expectNothing()
                .expectStateRows(0);
    }

    @Test
    void keysThatAreKeptForEverStopThePipelineOnceTheyOutgrowTheLimit() {
        Timeline timeline = timeline(FIRSTS).with(Settings.of(Duration.ZERO, Duration.ZERO, 2_000, Long.MAX_VALUE));
        timeline.expectRefusal(
                it -> IntStream.range(0, 20)
                        .forEach(i -> it.send(row("a" + i, i).value(i + "x".repeat(500)))
                                .tick()),
                Refusal.Reason.PAUSED,
                "keeps for ever",
                "--max-state");
        timeline.with(EngineSettings.DEFAULT)
                .resume(false)
                .send(row("a-last", 30).value("y"), end("a"))
                .tick()
                .expectStateRows(0);
    }

    @Test
    void anAsOfJoinWaitsForANearerRowAndKeepsOnlyTheLatestOldOne() {
        timeline(AS_OF + "a.ts >= b.ts")
                .send(
                        row("a1", 1),
                        row("b1", 2),
                        row("b2", 3),
                        row("a2", 10),
                        row("b9", 10).key(2L))
                .tick()
                .expect("a1 NULL")
                .expectStateRows(3)
                .send(row("b3", 10), row("b4", 11), row("a3", 11).key(3L))
                .tick()
                .expect("a2 b3")
                .send(end("a"), end("b"))
                .tick()
                .expect("a3 NULL")
                .expectStateRows(0);
    }

    @Test
    void aLowerBoundLetsAKeysLastRowGo() {
        timeline(AS_OF + "a.ts > b.ts AND b.ts >= a.ts - INTERVAL '5' SECOND")
                .send(
                        row("b1", 1),
                        row("a1", 1),
                        row("a2", 6),
                        row("a3", 6.000001),
                        row("a4", 50).key(2L),
                        row("b2", 50).key(2L))
                .tick()
                .expect("a1 NULL", "a2 b1", "a3 NULL")
                .expectStateRows(2);
    }

    @Test
    void theOnChoosesAmongRowsAndTheWhereTestsTheChosenOne() {
        String inner = AS_OF.replace(" LEFT", "") + "a.ts >= b.ts";
        Event[] rows = {row("b1", 1).value("x"), row("b2", 2).value("y"), row("a1", 3), end("a"), end("b")};
        timeline(inner + " AND b.v = 'x'").send(rows).tick().expect("a1 b1");
        timeline(inner + " WHERE b.v = 'x'").send(rows).tick().expectNothing();
    }

    /** If each step worked out its input's times twice, this would take a billion calls to plan. */
    @Test
    void manyStepsThatHoldRowsCanFollowEachOther() {
        String query = "SELECT id, ts FROM a";
        for (int step = 0; step < 30; step++) {
            query = "SELECT MAX(id) OVER (ORDER BY ts) AS id, ts FROM (" + query + ") q";
        }
        timeline("SELECT id FROM (" + query + ") q")
                .send(row("a2", 1), row("a1", 2), end("a"))
                .tick()
                .expect("a2", "a2");
    }

    @Test
    void aCoalesceOfPaddedTimesOrdersRowsOnlyIfOneOfThemIsAlwaysThere() {
        String query = "SELECT id, ROW_NUMBER() OVER (ORDER BY ts) AS n FROM (SELECT c.id, %s AS ts"
                + " FROM a FULL JOIN b ON a.k = b.k AND a.ts = b.ts FULL JOIN b c ON a.k = c.k AND a.ts < c.ts"
                + " AND c.ts < a.ts + INTERVAL '1' SECOND) q";
        assertThatThrownBy(() -> timeline(query.formatted("COALESCE(a.ts, b.ts)")))
                .hasMessageContaining("is NULL where an outer join finds no partner");
        timeline(query.formatted("COALESCE(a.ts, b.ts, c.ts + INTERVAL '1' SECOND) + INTERVAL '1' SECOND"))
                .send(row("b1", 1), end("a"), end("b"))
                .tick()
                .expect("NULL 1", "b1 2");
    }

    private Timeline timeline(String query) {
        return Timeline.on(backend, "shards: " + shards + "\n" + file(query, 0));
    }
}
