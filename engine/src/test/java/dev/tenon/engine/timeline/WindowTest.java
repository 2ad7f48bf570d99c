package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.WindowQueries.BOUNDS;
import static dev.tenon.engine.timeline.WindowQueries.BY_WINDOW;
import static dev.tenon.engine.timeline.WindowQueries.file;
import static dev.tenon.engine.timeline.WindowQueries.over;

import dev.tenon.state.Backend;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** When windows end, what they keep, and which rows are late for them. */
@ParameterizedClass
@CsvSource({"MEMORY, 1", "REDIS, 3"})
class WindowTest {
    private static final String COUNT = "SELECT " + BOUNDS + ", COUNT(*) AS n FROM ";
    private static final String PAIRS = "WITH pairs AS (SELECT a.ts, b.ts AS later FROM a LEFT JOIN b ON a.k = b.k"
            + " AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '30' SECOND) ";

    @Parameter(0)
    Backend backend;

    @Parameter(1)
    int shards;

    @Test
    void aWindowComesOutWhenTheWatermarkReachesItsEnd() {
        timeline(COUNT + over("TUMBLE", 10) + BY_WINDOW)
                .send(row("a1", 0), row("a2", 9.999999))
                .tick()
                .expectNothing()
                .send(row("a3", 1))
                .expectStateRows(1)
                .crashAndRestart()
                .send(row("a4", 10))
                .tick()
                .expect("0 10 3")
                .send(row("a5", 9.999999))
                .expect("late a5")
                .send(end("a"))
                .tick()
                .expect("10 20 1")
                .expectStateRows(0);
    }

    @Test
    void hoppingWindowsThatBarelyOverlapTakeOnlyTheirOwnRows() {
        timeline(COUNT + over("HOP", 5, 6) + BY_WINDOW)
                .send(row("a1", 5), row("a2", 7), end("a"))
                .tick()
                .expect("0 6 1", "5 11 2");
    }

    @Test
    void aRowIsLateWhenTheFirstOfItsWindowsHasEnded() {
        timeline(COUNT + over("HOP", 5, 10) + BY_WINDOW)
                .send(row("a1", 9))
                .tick()
                .send(row("a2", 5), row("a3", 4.9), end("a"))
                .tick()
                .expect("late a3", "0 10 2", "5 15 2");
    }

    @Test
    void sessionsThatTouchStayApartWithOrWithoutATickBetween() {
        String query = COUNT + over("SESSION", 2) + BY_WINDOW;
        timeline(query).send(row("a1", 1), row("a2", 3), end("a")).tick().expect("1 3 1", "3 5 1");
        timeline(query)
                .send(row("a1", 1))
                .tick()
                .send(row("a2", 3), end("a"))
                .tick()
                .expect("1 3 1", "3 5 1");
    }

    @Test
    void aSessionStaysOpenUntilItsGapHasRunOut() {
        String query = COUNT + over("SESSION", "a PARTITION BY k", "ts", 10) + BY_WINDOW + ", k";
        Timeline.on(backend, "shards: " + shards + "\n" + file(query, 5))
                .send(row("a1", 0), row("a2", 14).key(2L))
                .tick()
                .expectNothing()
                .send(row("a3", 9), row("a4", 40).key(2L))
                .tick()
                .expect("0 19 2", "14 24 1");
    }

    @Test
    void aSessionsGapCanDependOnItsRow() {
        timeline("SELECT k, secs(session_window.end) AS until FROM a GROUP BY k,"
                        + " session_window(ts, CASE WHEN k = 1 THEN '5 seconds' WHEN k = 2 THEN '1 minute' END)")
                .send(
                        row("a1", 0),
                        row("a2", 6),
                        row("a3", 0).key(2L),
                        row("a4", 6).key(2L),
                        row("a5", 0).key(3L))
                .send(end("a"))
                .tick()
                .expect("1 5", "1 11", "2 66");
    }

    @Test
    void aHoppingWindowKeepsOneSliceForARowEvenAfterAFilterAndALookup() {
        timeline("SELECT " + BOUNDS + ", t.id, COUNT(*) AS n FROM " + over("HOP", 1, 3)
                        + " w JOIN t ON t.k = w.k WHERE w.id <> 'a2'" + BY_WINDOW + ", t.id")
                .send(Event.snapshot(1, "t1", 0), Event.ready())
                .tick()
                .send(row("a1", 5), row("a2", 5), row("a3", 5.5))
                .tick()
                .expectStateRows(1)
                .send(row("a4", 5.2), end("a"))
                .tick()
                .expectCounts("a", 4, 0, 0, 0)
                .expect("3 6 t1 3", "4 7 t1 3", "5 8 t1 3");
    }

    @Test
    void aWindowOfJoinedRowsWaitsForThoseThatTheJoinStillHolds() {
        timeline(PAIRS + COUNT + over("TUMBLE", "pairs", "ts", 10) + BY_WINDOW)
                .send(
                        row("a1", 9.999999),
                        row("a2", 39.999999).key(2L),
                        row("b1", 39.999999).key(3L))
                .tick()
                .expectNothing()
                .send(row("a3", 40).key(2L), row("b2", 40).key(3L))
                .tick()
                .expect("0 10 1");
    }

    @Test
    void sparksWindowLeavesOutARowWithNoTime() {
        timeline(
                        PAIRS
                                + "SELECT secs(window.start) AS since, COUNT(*) AS n FROM pairs GROUP BY window(later, '10 seconds')")
                .send(row("a1", 1), row("a2", 1).key(2L), row("b1", 12), end("a"), end("b"))
                .tick()
                .expect("10 1");
    }

    @Test
    void windowsOfWindowsEndTogetherInEverySpelling() {
        for (String query : List.of(
                "WITH s AS (SELECT window_time AS rowtime, COUNT(*) AS n FROM " + over("TUMBLE", 5) + BY_WINDOW
                        + ", window_time) SELECT secs(window_end) AS until, MAX(n) AS most FROM "
                        + over("TUMBLE", "s", "rowtime", 10) + BY_WINDOW,
                "SELECT UNIX_SECONDS(TUMBLE_END(r, INTERVAL '10' SECOND)) % 60 AS until, MAX(n) AS most FROM (SELECT"
                        + " TUMBLE_ROWTIME(ts, INTERVAL '5' SECOND) AS r, COUNT(*) AS n FROM a"
                        + " GROUP BY TUMBLE(ts, INTERVAL '5' SECOND)) GROUP BY TUMBLE(r, INTERVAL '10' SECOND)",
                "SELECT secs(window.end) AS until, MAX(n) AS most FROM (SELECT window, COUNT(*) AS n FROM a"
                        + " GROUP BY window(ts, '5 seconds')) GROUP BY window(window, '10 seconds')",
                "SELECT secs(window.end) AS until, MAX(n) AS most FROM (SELECT window, COUNT(*) AS n FROM a"
                        + " GROUP BY window(ts, '5 seconds')) GROUP BY window(window_time(window), '10 seconds')")) {
            timeline(query)
                    .send(row("a1", 1), row("a2", 9))
                    .tick()
                    .send(row("a3", 6), row("a4", 10))
                    .tick()
                    .expect("10 2");
        }
    }

    @Test
    void aJoinOfWindowsMatchesAtOnceAndPadsAtTheWindowsEnd() {
        timeline("SELECT x.id, y.id AS other FROM " + over("TUMBLE", 10) + " x FULL JOIN "
                        + over("TUMBLE", "b", "ts", 10)
                        + " y ON x.k = y.k AND x.window_start = y.window_start AND x.window_end = y.window_end")
                .send(row("a1", 9), row("b1", 8), row("b2", 9).key(2L))
                .expect("a1 b1")
                .tick()
                .send(row("a2", 0))
                .expect("a2 b1")
                .send(row("a3", 10), row("b3", 10))
                .tick()
                .expect("a3 b3", "NULL b2")
                .expectStateRows(2);
    }

    @Test
    void aTopKeepsOnlyItsRows() {
        timeline("SELECT id FROM " + over("TUMBLE", 10)
                        + " QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY id DESC) <= 2")
                .send(row("a1", 1), row("a5", 1), row("a3", 1))
                .send(row("a4", 1), row("a2", 1))
                .tick()
                // The third entry has the partition's counts.
                .expectStateRows(3)
                .send(end("a"))
                .tick()
                .expect("a5", "a4")
                .expectStateRows(0);
    }

    @Test
    void aTimezoneMovesTheMidnight() {
        Timeline.on(backend, "timezone: Asia/Tokyo\n" + file(COUNT + over("TUMBLE", 86_400) + BY_WINDOW, 0))
                .send(row("a1", 53_999), row("a2", 54_000))
                .tick()
                .expect("-32400 54000 1");
    }

    @Test
    void keysThatAreEqualButWrittenDifferentlyGiveOneGroupWhateverTheirOrder() {
        String key = "CAST(v AS DECIMAL)";
        for (List<String> values : List.of(List.of("2.0", "2.00"), List.of("2.00", "2.0"))) {
            timeline("SELECT " + key + " AS d, COUNT(*) AS n FROM a GROUP BY window(ts, '1 minute'), " + key)
                    .send(row("a1", 1).value(values.get(0)))
                    .send(row("a2", 1).value(values.get(1)), row("a3", 1), end("a"))
                    .tick()
                    .expect("2.00 2", "NULL 1");
        }
    }

    private Timeline timeline(String query) {
        return Timeline.on(backend, "shards: " + shards + "\n" + file(query, 0));
    }
}
