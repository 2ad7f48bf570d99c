package dev.tenon.tools.run;

import static dev.tenon.tools.kafka.TestTopic.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.kafka.TestTopic;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands and connectors, on queries that have windows, running values, unions and nested values. */
class WholeQueriesTest {
    private final Desk desk;

    WholeQueriesTest(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @Test
    void openWindowsAndKeysLastFromOneScheduledRunToTheNext() {
        TestTopic clicks = TestTopic.create(1);
        TestTopic counts = TestTopic.create(1);
        TestTopic firsts = TestTopic.create(1);
        desk.write("p.yaml", """
                name: p
                shards: 2
                sources:
                  clicks:
                    columns: {who: "struct<name: string>", ts: timestamp}
                    time: ts
                    watermark: 0s
                    from: %s
                outputs:
                  counts:
                    query: SELECT ARRAY_AGG(who.name) AS names FROM clicks GROUP BY window(ts, '10 minutes')
                    to: %s
                  firsts:
                    query: SELECT who FROM clicks QUALIFY ROW_NUMBER() OVER (PARTITION BY who ORDER BY ts) = 1
                    to: %s
                """.formatted(clicks.from(), counts.from(), firsts.from("key: who")));
        String call = "run @p.yaml --available-now --state @state";

        clicks.send(0, 1, click("ann", 1)).send(0, 2, click("bob", 2));
        desk.tenon(call).succeeded();
        assertThat(BROKER.read(counts.name())).isEmpty();

        clicks.send(0, 3, click("ann", 3)).send(0, 4, click("cy", 11));
        desk.tenon(call).succeeded();
        assertThat(BROKER.read(counts.name()))
                .map(ConsumerRecord::value)
                .containsExactly("{\"names\":[\"ann\",\"ann\",\"bob\"]}");
        assertThat(BROKER.read(firsts.name()))
                .map(sent -> (sent.key() + " " + sent.value()).replace("\"", ""))
                .containsExactly("{name:ann} {who:{name:ann}}", "{name:bob} {who:{name:bob}}");
    }

    @Test
    void aReplayOfASpanReadsTheEarlierRowsThatItsResultsDependOn() {
        desk.lines("a.jsonl", click("ann", 1), click("ann", 20), click("ann", 40), click("bob", 41))
                .write("p.yaml", """
                        name: p
                        sources:
                          a: {columns: {who: "struct<name: string>", ts: timestamp}, time: ts, watermark: 0s, from: {file: a.jsonl}}
                        outputs:
                          running:
                            query: SELECT COUNT(*) OVER (PARTITION BY who ORDER BY ts) AS n FROM a
                            to: {file: running.jsonl}
                          earliest:
                            query: >
                              SELECT who.name FROM TABLE(TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' HOUR))
                              QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, who ORDER BY ts) = 1
                        archive: {file: archive.jsonl}
                        """)
                .tenon("run @p.yaml")
                .succeeded();
        String call = "replay @p.yaml --from 2025-03-01T10:30:00Z --output ";
        assertThat(desk.tenon(call + "running").succeeded().lines())
                .containsExactlyInAnyOrder("{\"n\":3}", "{\"n\":1}");
        assertThat(desk.tenon(call + "earliest").succeeded().lines()).containsExactly("{\"name\":\"bob\"}");
    }

    @Test
    void nestedValuesComeBackFromTheArchiveAsTheyWereRead() {
        List<String> first = desk.lines(
                        "a.jsonl",
                        "{'at':[1740823200,null],'days':{'x':'01.03.2025'},'item':{'Unit Price':1.50,'any':{'b':[1]},'f':'NaN'}}")
                .write("p.yaml", """
                        name: p
                        sources:
                          a:
                            columns:
                              at: array<timestamp(seconds)>
                              days: {type: "map<string, date>", format: dd.MM.yyyy}
                              item: "struct<unit_price: decimal, any: json, f: double, rare: string>"
                            from: {file: a.jsonl}
                        query: SELECT * FROM a
                        archive: {file: archive.jsonl}
                        """)
                .tenon("run @p.yaml")
                .succeeded()
                .lines();
        assertThat(first).singleElement().asString().contains("2025-03-01T10:00:00", "\"2025-03-01\"", "1.50");
        assertThat(desk.tenon("replay @p.yaml").succeeded().lines()).isEqualTo(first);
    }

    @Test
    void aMisspeltFieldInTheCellsOfACsvFileFailsTheRun() {
        Desk.Done run = desk.write("a.csv", "id,item\n1,\"{\"\"sku\"\":\"\"s\"\",\"\"price\"\":2}\"\n")
                .write("p.yaml", """
                        name: p
                        sources: {a: {columns: {id: long, item: "struct<sku: string, prise: long>"}, from: {file: a.csv}}}
                        query: SELECT item.prise FROM a
                        """)
                .tenon("run @p.yaml");
        assertThat(run.status()).isOne();
        assertThat(run.err()).contains("no record has the field prise", "did you mean price?");
    }

    @Test
    void aCutoverNeedsATimeInEachBranchOfAUnion() {
        String file = """
                name: %s
                sources:
                  a: {columns: {id: string, ts: timestamp}, time: ts, watermark: 0s}
                  b: {columns: {id: string}}
                query: SELECT id FROM a UNION ALL SELECT id FROM b
                """;
        desk.write("old.yaml", file.formatted("old")).write("new.yaml", file.formatted("new"));
        assertThat(desk.tenon("cutover @old.yaml @new.yaml --at 2025-03-01 --redis "
                                + RedisServer.shared().url())
                        .err())
                .contains("give b a time");
    }

    private static String click(String name, int minute) {
        return "{'who':{'name':'%s'},'ts':'2025-03-01T10:%02d:00Z'}".formatted(name, minute);
    }
}
