package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.snapshot;
import static dev.tenon.engine.timeline.Event.truncate;
import static dev.tenon.engine.timeline.Event.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.state.Backend;
import dev.tenon.state.ManualClock;
import dev.tenon.state.Store;
import dev.tenon.state.header.HeaderCodec;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * State that a release has written must open for ever, and give the same results under the same ids. A fixture of a
 * released format is never written again. {@code -Dtenon.fixtures=FOLDER} saves today's state, for a new format.
 */
class FormatTest extends OnBothStores {

    private static final String FILE = """
            sources:
              a:
                columns: {id: string, k: long, v: string, ts: timestamp, n: decimal, f: double, yes: boolean}
                time: ts
                watermark: 0s
              b: {columns: {id: string, k: long, v: string, ts: timestamp}, time: ts, watermark: 0s}
            tables:
              t: {columns: {id: string, k: long, v: string, ts: timestamp}, key: [k]}
            query: |
              SELECT a.id AS x, b.id AS y, t.id AS z, u.id AS w, LENGTH(a.v) AS size, a.n, a.f, a.yes
              FROM a
              LEFT JOIN b ON b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND AND b.id <> 'b0'
              LEFT JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k
              LEFT JOIN t AS u ON u.v = t.v
            """;

    @ParameterizedTest
    @CsvSource({
        "1, 1, format-1.txt",
        "1, 3, format-1-shards.txt",
        "2, 1, format-2.txt",
        "2, 3, format-2-shards.txt",
        "3, 1, format-3.txt",
        "3, 3, format-3-shards.txt"
    })
    void stateOfEachFormatGoesOnAsTodaysDoes(int format, int shards, String name) throws IOException {
        List<String> today = new ArrayList<>();
        write(shards, today);
        if (format == HeaderCodec.FORMAT_OF_JOINS && System.getProperty("tenon.fixtures") != null) {
            Files.write(Path.of(System.getProperty("tenon.fixtures"), name), today);
        }
        List<String> ids = goOnFrom(shards, Fixture.lines(name));
        assertThat(ids).isEqualTo(goOnFrom(shards, today)).isEqualTo(Fixture.lines("format-1-ids.txt"));
    }

    /**
     * Leaves sealed chunks, matched flags, waiting rows, versions, an index, seen ids, offsets and an unsent page; with
     * shards, an exchange batch that has not arrived too.
     */
    private void write(int shards, List<String> lines) {
        ManualClock clock = new ManualClock();
        Store recording = Fixture.recording(Backend.MEMORY.open("fixture", clock), lines);
        Timeline timeline = new Timeline("fixture", recording, clock, FILE + "shards: " + shards)
                .send(
                        snapshot(3, "gone", -60),
                        ready(),
                        truncate(-50),
                        update(2, "bob", -40),
                        update(1, "silver", "club", 0),
                        update(1, "gold", TableChange.Unavailable.VALUE, 21))
                .send(
                        order("a1", 1, 20, "x", "1", true),
                        order("a6", 1, 26, "é".repeat(100), "12.50", true),
                        order("a2", 1, 31, "", "123456789012345678901234567890.5", false),
                        order("a3", 2, 22, null, "0", true))
                .send(IntStream.range(0, 50)
                        .mapToObj(i -> row("b" + i, i < 48 ? 22 : 25)
                                .key(i == 48 ? 1L : 3L)
                                .onLine(i)))
                .tick();
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "busy");

        timeline.send(order("a-late", 1, 0, "x", "1", true))
                .failAfterCommits(1)
                .sendOrFail(order("a4", 1, 25, "x", "1", true));
    }

    private List<String> goOnFrom(int shards, List<String> lines) {
        Timeline timeline = timeline(FILE + "shards: " + shards);
        Fixture.restore(timeline.store, shards, lines);
        timeline.tick()
                .expect("late a-late")
                .send(order("a1", 1, 20, "again", "0", true), row("b48", 25).onLine(48))
                .expectNothing()
                .send(order("a5", 3, 25, "x", "1", true), row("b50", 40).onLine(50), end("a"), end("b"), end("t"))
                .tick()
                .expect(
                        "a2 b50 gold gold 0 123456789012345678901234567890.5 0.25 false",
                        "a3 NULL bob NULL NULL 0 0.25 true",
                        "a4 b48 gold gold 1 1 0.25 true",
                        "a5 b49 NULL NULL 1 1 0.25 true",
                        "a6 NULL gold gold 100 12.50 0.25 true")
                .expectStateRows(0)
                .expectCounts("a", 6, 1, 1, 0);
        return timeline.taken.stream().map(Output::id).sorted().toList();
    }

    private static Event order(String id, long key, double seconds, String text, String number, boolean yes) {
        Object[] values = {id, key, text, Event.micros(seconds), new BigDecimal(number), 0.25, yes};
        return pipeline -> new Input.StreamRow(pipeline.sources().get(0), new Origin.Event("test", id), values, null);
    }
}
