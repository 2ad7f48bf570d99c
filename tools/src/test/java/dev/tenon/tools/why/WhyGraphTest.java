package dev.tenon.tools.why;

import static dev.tenon.tools.why.Rig.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.testkit.Project;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code tenon why} on plans that are not chains of joins. */
class WhyGraphTest {
    private static final String TUMBLE = "TABLE(TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '10' SECOND))";
    private static final String SUMS = "SELECT window_start, window_end, k, SUM(v) AS total FROM "
            + TUMBLE.formatted("w") + " GROUP BY window_start, window_end, k";
    private static final String OF_A = "WITH w AS (SELECT * FROM a) ";
    private static final String BOTH = "WITH w AS (SELECT * FROM a WHERE v > 1 UNION ALL SELECT * FROM b) ";
    private static final String NEAR =
            " ON %2$s.k = %1$s.k AND %2$s.ts BETWEEN %1$s.ts AND %1$s.ts + INTERVAL '5' SECOND";
    private static final String AS_OF =
            "SELECT a.id, b.id AS b, a.ts, b.v FROM a ASOF LEFT JOIN b ON b.k = a.k AND a.ts >= b.ts";
    private static final String FIRSTS = "SELECT id FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1";
    private static final String TOP = OF_A + "SELECT id FROM " + TUMBLE.formatted("w")
            + " QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v DESC) <= 1";
    private static final String SESSIONS =
            "SELECT k, COUNT(*) AS n, session_window.end AS e FROM a GROUP BY k, session_window(ts, '5 seconds')";

    private Desk desk;

    @BeforeEach
    void open(@TempDir Path folder) {
        desk = new Desk(folder)
                .lines(
                        "a.jsonl",
                        row("a1", "x", 1, 1),
                        row("a2", "x", 5, 4),
                        row("a3", "y", 2, 6),
                        row("a4", "x", 7, 12),
                        row("a5", "x", 9, 30),
                        row("a6", "x", 3, 5))
                .lines("b.jsonl", row("b1", "x", 10, 2), row("b2", "x", 20, 3), row("b3", "z", 30, 14))
                .lines("c.jsonl", row("c1", "x", 100, 4), row("c2", "z", 200, 15))
                .lines("t.jsonl", row("t1", "x", 0, 0));
    }

    @Test
    void aRowIsFollowedThroughItsBranchIntoItsGroup() {
        String query = BOTH + SUMS + " HAVING SUM(v) > 5";

        assertThat(why(query, "id=a2"))
                .containsSubsequence(
                        "It goes through branch 1 of a UNION ALL of 2.",
                        "It went into the group with w.k 'x' in the window from 2025-03-01T00:00:00Z until 2025-03-01T00:00:10Z.",
                        "The group came out when the watermark reached 2025-03-01T00:00:10Z, with 3 rows and SUM(w.v) 35.",
                        "\"total\":35}");
        assertThat(why(query, "id=a1")).contains("It fails the WHERE: a.v > 1 is false, with a.v 1.");
        assertThat(why(query, "y"))
                .contains("1 row of a (filtered)", "The group then fails the HAVING or WHERE: SUM(w.v) > 5 is false");
        assertThat(why(query, "id=a6")).contains("so it took no part in the query");
    }

    @Test
    void orderedNodesTellTheRowsPlace() {
        assertThat(why(FIRSTS, "x"))
                .contains(
                        "It was the first of its key",
                        "It was not the first of its key: a.jsonl:1 (2025-03-01T00:00:01Z) comes before it");
        assertThat(why("SELECT id, LAG(v) OVER (PARTITION BY k ORDER BY ts) AS before FROM a", "id=a4"))
                .contains("It went into the partition with a.k 'x'.", "{\"id\":\"a4\",\"before\":5}");
        assertThat(why(AS_OF, "id=a2")).contains("It matched b.jsonl:2 (2025-03-01T00:00:03Z), its as-of partner");
        assertThat(why(AS_OF, "id=a1")).contains("It has no as-of partner", "\"b\":null");
        assertThat(why(AS_OF, "id=b1")).contains("No row of a with b.k 'x' has had it as its as-of partner.");
        assertThat(why(TOP, "id=a3")).contains("It is not in the top 1, with ROW_NUMBER() 2.");
        assertThat(why(SESSIONS, "id=a1")).contains("the session from 2025-03-01T00:00:01Z until 2025-03-01T00:00:09Z");
    }

    @Test
    void unnestGivesEachElementItsOwnStory() {
        Path example = Project.root().resolve("examples/line-items/pipeline.yaml");

        assertThat(desk.tenon("why " + example + " --key o3").succeeded().out())
                .containsSubsequence(
                        "UNNEST(o.items) makes 2 rows of it.",
                        "i.sku 'pot'",
                        "Teapot",
                        "i.sku 'tray'",
                        "It did not find a partner in products");
        assertThat(desk.tenon("why " + example + " --key order_id=o2")
                        .succeeded()
                        .out())
                .contains("finds no element");
    }

    @Test
    void eachOutputHasItsStory() {
        String file = Rig.file("SELECT * FROM a");
        desk.write(
                "p.yaml",
                file.substring(0, file.indexOf("query:"))
                        + "outputs:\n  all: {query: SELECT id FROM a, to: {file: all.jsonl}}\n  firsts: {query: \"%s\", to: {file: firsts.jsonl}}\n"
                                .formatted(FIRSTS));

        assertThat(desk.tenon("why @p.yaml --key y").succeeded().out())
                .contains("its way to the output all", "its way to the output firsts", "2 results");
    }

    static List<String> queries() {
        return List.of(
                BOTH + SUMS,
                TOP,
                SESSIONS,
                OF_A
                        + "SELECT id, window_end FROM TABLE(SESSION(TABLE w PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' SECOND))",
                "SELECT window.start AS s, MAX(v) AS m FROM a GROUP BY window(ts, '10 seconds', '5 seconds')",
                "WITH w AS (SELECT b AS k, v, ts FROM (" + AS_OF + ")) " + SUMS,
                "SELECT a.id, b.id AS b, c.id AS c FROM a FULL JOIN (b LEFT JOIN c" + NEAR.formatted("b", "c") + ")"
                        + NEAR.formatted("a", "b"),
                "WITH w AS (SELECT COALESCE(a.k, b.k) AS k, b.v, COALESCE(a.ts, b.ts) AS ts FROM a FULL JOIN b"
                        + NEAR.formatted("a", "b") + ") " + SUMS,
                "WITH w AS (SELECT t.id AS k, a.v, a.ts FROM a LEFT JOIN t ON t.k = a.k) " + SUMS,
                OF_A + "SELECT r.id, s.total FROM " + TUMBLE.formatted("w") + " r JOIN (" + SUMS
                        + ") s ON s.window_end = r.window_end AND s.k = r.k",
                "SELECT id, e, SUM(e) OVER (PARTITION BY k ORDER BY ts, e) AS s FROM a, UNNEST(ARRAY[v, v + 1]) AS e");
    }

    /** Each story is worked out from only the rows that bear on it, so together they must give what a run gives. */
    @ParameterizedTest
    @MethodSource("queries")
    void theStoriesOfAllRowsHaveTheResultsOfARun(String query) {
        desk.write("p.yaml", Rig.file(query));
        Pipeline pipeline = desk.pipeline("p.yaml");
        Map<String, String> paths = new HashMap<>();
        pipeline.feeds()
                .forEach(feed ->
                        paths.put(feed.name(), desk.path(feed.name() + ".jsonl").toString()));
        Set<String> told = new HashSet<>();
        for (String id : List.of("a1", "a2", "a3", "a4", "a5", "a6", "b1", "b2", "b3", "c1", "c2")) {
            told.addAll(Explainer.of(
                            pipeline,
                            Question.of(pipeline.plan(), List.of("id=" + id)),
                            new FileInputHistory(pipeline, paths),
                            null,
                            new MemoryStores(Clock.SYSTEM).of("p"),
                            1)
                    .results());
        }

        assertThat(told)
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(
                        Set.copyOf(desk.tenon("run @p.yaml --format jsonl --late @late.jsonl")
                                .succeeded()
                                .lines()));
    }

    @Test
    void aLiveWindowWaitsThenComesOutAndIsNotGuessedAtOnceItsRowsAreForgotten() {
        Rig rig = new Rig(desk.write("p.yaml", Rig.file(OF_A + SUMS)).pipeline("p.yaml"), null);
        rig.send("a1", "x", 1, 1).send("a2", "x", 5, 4).tick();
        assertThat(rig.told("id=a1"))
                .contains("(waiting)", "has reached 2025-03-01T00:00:10Z", "So far the group has 2 rows");

        rig.send("a3", "x", 2, 13).tick();
        assertThat(rig.why("id=a1").results()).hasSize(1).isEqualTo(rig.results);

        rig.forgetOutcomes().send("a4", "x", 3, 14).send("a5", "x", 3, 25).tick();
        assertThat(rig.told("id=a4"))
                .contains("the window from 2025-03-01T00:00:10Z", "What it gave cannot be known")
                .doesNotContain("The result is");
    }

    @Test
    void theReportCountsTheRowsOfEachNode() {
        Rig rig = new Rig(
                desk.write("p.yaml", Rig.file(BOTH + SUMS + " HAVING SUM(v) > 5"))
                        .pipeline("p.yaml"),
                null);
        rig.send("a1", "x", 1, 1)
                .send("a2", "y", 5, 4)
                .send("b1", "x", 9, 4)
                .send("a3", "x", 2, 13)
                .send("b2", "x", 2, 13)
                .tick();

        assertThat(rig.engine.report().graph())
                .extracting(vertex -> vertex.kind() + " " + vertex.rowsIn() + " " + vertex.rowsOut())
                .containsExactly("source 0 3", "source 0 2", "union 4 4", "window 4 2", "output 1 1");
    }

    private String why(String query, String key) {
        return desk.write("p.yaml", Rig.file(query))
                .tenon("why @p.yaml --key " + key)
                .succeeded()
                .out();
    }
}
