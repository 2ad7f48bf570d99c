package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.state.Backend;
import dev.tenon.state.ManualClock;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.header.HeaderCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Like {@link FormatTest}, for the formats that have keyed state, timers and named outputs. */
class KeyedFormatTest extends OnBothStores {
    private static final String FILE = """
            sources:
              a: {columns: {id: string, k: long, v: string, ts: timestamp}, time: ts, watermark: 0s}
              b: {columns: {id: string, k: long, v: string, ts: timestamp}, time: ts, watermark: 0s}
            retention: 1h
            outputs:
            """
            + output("hop", """
                    k, COUNT(*) AS n, SUM(k * 1.5) AS total, MAX_BY(id, ts) AS latest, COUNT(DISTINCT v) AS kinds,
                    VAR_POP(k) AS spread, LISTAGG(id, '+') AS ids, BOOL_AND(v = 'x') AS alike
                    FROM a WHERE k < 9 GROUP BY k, HOP(ts, INTERVAL '30' SECOND, INTERVAL '60' SECOND)""")
            + output("session", "k, COUNT(*) AS n FROM a GROUP BY k, SESSION(ts, INTERVAL '10' SECOND)")
            + output("member", """
                    id, window_end > ts + INTERVAL '10' SECOND AS followed
                    FROM TABLE(SESSION(TABLE a PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)) WHERE k = 1""")
            + output("top", """
                    id FROM TABLE(TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' HOUR))
                    QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v, id DESC) <= 2""")
            + output("over", """
                    id, ARRAY_JOIN(LAG(ARRAY(id, v)) OVER w, '+') AS before, ROW_NUMBER() OVER w AS n,
                    MIN(id) OVER (w RANGE BETWEEN INTERVAL '10' SECOND PRECEDING AND CURRENT ROW) AS least
                    FROM a WINDOW w AS (PARTITION BY k ORDER BY ts)""")
            + output("first", "id FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY v ORDER BY ts) = 1")
            + output("asof", "a.id, b.id AS partner FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts");

    @ParameterizedTest
    @CsvSource({"4, 1, format-4.txt", "4, 3, format-4-shards.txt"})
    void stateOfEachFormatGoesOnAsTodaysDoes(int format, int shards, String name) throws IOException {
        List<String> today = new ArrayList<>();
        write(shards, today);
        List<String> ids = goOnFrom(shards, today);
        String folder = System.getProperty("tenon.fixtures");
        if (format == HeaderCodec.FORMAT && folder != null) {
            Files.write(Path.of(folder, name), today);
            Files.write(Path.of(folder, "format-" + format + "-ids.txt"), ids);
        }

        assertThat(goOnFrom(shards, Fixture.lines(name))).isEqualTo(ids).isEqualTo(Fixture.lines("format-4-ids.txt"));
    }

    /**
     * Leaves open windows and sessions, running values, remembered keys, waiting rows, a key of several pages, timers of
     * both kinds, and unsent results of three outputs.
     */
    private void write(int shards, List<String> lines) {
        ManualClock clock = new ManualClock();
        Store recording = Fixture.recording(Backend.MEMORY.open("fixture", clock), lines);
        Timeline timeline = new Timeline("fixture", recording, clock, FILE + "shards: " + shards)
                .send(order("a1", 1, "x", 1), order("a2", 1, "y", 5), order("a3", 2, "x", 12))
                .send(row("b1", 2).key(1L), row("b2", 11).key(1L))
                .send(IntStream.range(100, 300).mapToObj(i -> row("b" + i, i).key(9L)));
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "busy");
        timeline.expectRefusal(Timeline::tick, Refusal.Reason.SINK_BEHIND, "busy");
    }

    private List<String> goOnFrom(int shards, List<String> lines) {
        Timeline timeline = timeline(FILE + "shards: " + shards);
        Fixture.restore(timeline.store, shards, lines);
        timeline.tick()
                .expect("over a1 NULL 1 a1", "over a2 a1+x 2 a1", "first a1", "first a2", "asof a1 NULL", "asof a2 b1")
                .send(order("a2", 1, "y", 5), order("a4", 1, "x", 14), order("a5", 9, "z", 200.5), end("a"), end("b"))
                .tick()
                .expect(
                        "hop 1 3 4.5 a4 2 0.0 a1+a2+a4 false",
                        "hop 1 3 4.5 a4 2 0.0 a1+a2+a4 false",
                        "hop 2 1 3.0 a3 1 0.0 a3 true",
                        "hop 2 1 3.0 a3 1 0.0 a3 true",
                        "session 1 3",
                        "session 2 1",
                        "session 9 1",
                        "member a1 true",
                        "member a2 true",
                        "member a4 false",
                        "top a4",
                        "top a3",
                        "over a3 NULL 1 a3",
                        "over a4 a2+y 3 a2",
                        "over a5 NULL 1 a5",
                        "first a5",
                        "asof a3 NULL",
                        "asof a4 b2",
                        "asof a5 b200")
                .expectStateRows(0)
                .expectCounts("a", 5, 1, 0, 0);
        return timeline.taken.stream().map(Output::id).sorted().toList();
    }

    private static Event order(String id, long key, String text, double seconds) {
        return row(id, seconds).key(key).value(text);
    }

    private static String output(String name, String select) {
        return "  %s: {query: \"SELECT '%s' AS name, %s\", to: {cloudevents: {type: %s}}}\n"
                .formatted(name, name, select.replace('\n', ' '), name);
    }
}
