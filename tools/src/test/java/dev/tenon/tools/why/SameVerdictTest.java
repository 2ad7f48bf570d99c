package dev.tenon.tools.why;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Engine;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.wiring.Engines;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** On random rows, the results in the explanation of a key are those that the real join gave for it. */
class SameVerdictTest {
    private static final long SEED = Long.getLong("seed", 7);
    private static final List<String> KEYS = List.of("x", "y", "z");
    private static final String WITHIN =
            "b.k = a.k AND b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts + INTERVAL '4' SECOND";
    private static final String PAIR = "SELECT COALESCE(a.k, b.k) AS k, a.id AS a, b.id AS b FROM a ";
    private static final String ALONE = "SELECT a.k, a.id AS a FROM a ";
    private static final String WITH_T = "SELECT a.k, a.id AS a, t.id AS t FROM a ";

    static Stream<String> queries() {
        return Stream.of(
                PAIR + "JOIN b ON " + WITHIN + " WHERE a.v > 0",
                PAIR + "FULL JOIN b ON " + WITHIN + " AND a.v <> b.v AND b.v < 3 AND a.v > 0",
                PAIR
                        + "LEFT JOIN b ON b.k = a.k AND TUMBLE(a.ts, INTERVAL '5' SECOND) = TUMBLE(b.ts, INTERVAL '5' SECOND) WHERE b.v IS NULL OR b.v > 0",
                PAIR + "FULL JOIN b ON b.k = a.k AND b.v = a.v + 0 * b.v",
                ALONE + "LEFT SEMI JOIN b ON " + WITHIN,
                ALONE + "LEFT ANTI JOIN b ON " + WITHIN,
                WITH_T + "LEFT JOIN t ON t.k = a.k AND t.v > 0",
                WITH_T + "JOIN t ON t.v = a.v",
                WITH_T + "LEFT JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k",
                "SELECT a.k, a.id AS a, o.id AS o FROM a LEFT JOIN a o ON o.k = a.k AND o.ts > a.ts AND o.ts < a.ts + INTERVAL '4' SECOND",
                "SELECT COALESCE(a.k, c.k) AS k, a.id AS a, b.id AS b, c.id AS c FROM a LEFT JOIN b ON " + WITHIN
                        + " FULL JOIN c ON c.k = a.k AND c.ts BETWEEN a.ts AND a.ts + INTERVAL '3' SECOND",
                "SELECT a.k, a.id AS a, b.id AS b, c.id AS c, t.id AS t FROM a LEFT JOIN b ON " + WITHIN
                        + " LEFT JOIN c ON c.v = b.v AND c.ts BETWEEN b.ts AND b.ts + INTERVAL '3' SECOND"
                        + " LEFT JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = c.k");
    }

    @ParameterizedTest
    @MethodSource("queries")
    void overFiles(String query, @TempDir Path folder) {
        Random random = new Random(SEED + query.hashCode());
        Desk desk = new Desk(folder).write("p.yaml", Rig.file(query, "retention: 1h"));
        Pipeline pipeline = desk.pipeline("p.yaml");
        Map<String, String> paths = new HashMap<>();
        for (Feed feed : pipeline.feeds()) {
            String name = feed.name() + ".jsonl";
            desk.lines(
                    name,
                    IntStream.range(0, 40)
                            .mapToObj(step -> event(feed, step, random))
                            .toArray(String[]::new));
            paths.put(feed.name(), desk.path(name).toString());
        }
        List<String> results = desk.tenon("run @p.yaml").succeeded().lines();

        assertThat(results).isNotEmpty();
        for (String key : KEYS) {
            Question question = Question.of(pipeline.plan(), List.of(ask(query, key)));
            Explanation explanation = Explainer.of(
                    pipeline,
                    question,
                    new FileInputHistory(pipeline, paths),
                    null,
                    new MemoryStores(Clock.SYSTEM).of("p"),
                    0);
            assertThat(explanation.results())
                    .as("-Dseed=%d, key %s", SEED, key)
                    .containsExactlyInAnyOrderElementsOf(of(key, results));
        }
    }

    @ParameterizedTest
    @MethodSource("queries")
    void live(String query, @TempDir Path folder) {
        Random random = new Random(SEED + query.hashCode());
        String file = Rig.file(query, "retention: 1h", "shards: " + (random.nextBoolean() ? 1 : 3));
        Desk desk = new Desk(folder)
                .write("p.yaml", file + "archive: {file: all.jsonl}")
                .write("bare.yaml", file);
        Rig rig = new Rig(desk.pipeline("p.yaml"), null);
        Engine withoutArchive = Engines.forReading(desk.pipeline("bare.yaml"), rig.store);

        for (int step = 0; step < 40; step++) {
            for (Feed feed : rig.pipeline.feeds().stream()
                    .sorted(Comparator.comparing(Feed::name).reversed())
                    .toList()) {
                rig.send(feed.name(), feed.name() + step, event(feed, step, random));
            }
            rig.tick();
            if (step % 4 == 3) {
                String key = KEYS.get(step % KEYS.size());
                String where = "-Dseed=%d, step %d, key %s".formatted(SEED, step, key);
                assertThat(rig.why(ask(query, key)).results())
                        .as(where)
                        .containsExactlyInAnyOrderElementsOf(of(key, rig.results));
                Explanation recent = Explanations.live(
                        withoutArchive, Question.of(rig.pipeline.plan(), List.of(ask(query, key))), 0);
                assertThat(recent.results()).as(where).containsExactlyInAnyOrderElementsOf(of(key, rig.results));
            }
        }
        assertThat(rig.results).isNotEmpty();
    }

    /** The record holds only the last few steps here. */
    @ParameterizedTest
    @MethodSource("queries")
    void withAShortRecordTheLatestResultsAreToldAndNoneIsMadeUp(String query, @TempDir Path folder) {
        Random random = new Random(SEED + query.hashCode());
        int shards = random.nextBoolean() ? 1 : 3;
        Desk desk = new Desk(folder).write("p.yaml", Rig.file(query, "retention: 1h", "shards: " + shards));
        Rig rig = new Rig(desk.pipeline("p.yaml"), null, Rig.limitedTo(16L * 4000 * shards));
        for (int step = 0; step < 48; step++) {
            int before = rig.results.size();
            for (Feed feed : rig.pipeline.feeds()) {
                rig.send(feed.name(), feed.name() + step, event(feed, step, random));
            }
            rig.sleep(10_000_000);
            rig.tick();
            if (step % 8 == 7) {
                String key = KEYS.get(step % KEYS.size());
                assertThat(rig.why(ask(query, key)).results())
                        .as("-Dseed=%d, step %d, key %s", SEED, step, key)
                        .isSubsetOf(rig.results)
                        .containsAll(of(key, rig.results.subList(before, rig.results.size())));
            }
        }
        assertThat(rig.results).isNotEmpty();
    }

    /** Some rows are late, and some have no key or cannot be read. A table's changes are in order. */
    private static String event(Feed feed, int step, Random random) {
        String id = feed.name() + step;
        String key = KEYS.get(random.nextInt(KEYS.size()));
        if (feed instanceof Table) {
            return Rig.change(
                    step == 0 ? "r" : random.nextInt(4) == 0 ? "d" : "u", id, key, random.nextInt(4), 10 + step);
        }
        Object value = random.nextInt(20) == 0 ? "\"many\"" : random.nextInt(4);
        return Rig.row(id, random.nextInt(20) == 0 ? null : key, value, 10 + step - random.nextInt(7));
    }

    /** Where the first join's key is not k alone, the column is named. */
    private static String ask(String query, String key) {
        return query.contains("t.v = a.v") ? "k=" + key : key;
    }

    private static List<String> of(String key, List<String> results) {
        return results.stream()
                .filter(result -> result.startsWith("{\"k\":\"" + key))
                .toList();
    }
}
