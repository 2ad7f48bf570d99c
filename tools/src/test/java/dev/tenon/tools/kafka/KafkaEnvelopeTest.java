package dev.tenon.tools.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A source over change events, in a topic and in a file. */
class KafkaEnvelopeTest {
    private static final String PIPELINE = """
            name: %s
            sources:
              s: {columns: {id: long, v: string}, %s}
            query: SELECT id, v FROM s
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void anUpdateStopsItUntilItIsResumed(int shards) {
        TestTopic topic = TestTopic.create(1)
                .change(0, 1, "one", 1, "last")
                .change(0, 1, "changed", 2, "false")
                .send(0, 0, "{'op':'m','source':{}}")
                .send(0, 2, "{'op':'c','after':{'id':2,'v':'two'}}");
        Desk desk = new Desk(folder)
                .write("p.yaml", PIPELINE.formatted(topic.name(), "from: " + topic.from()) + "shards: " + shards);
        try (Replica replica = new Replica(desk.pipeline("p.yaml"))) {
            assertThat(replica.awaitStop()).contains(topic.name() + "-0:1: it is an update", "skip-changes: true");
            desk.tenon("resume @p.yaml" + Replica.REDIS).succeeded();

            assertThat(replica.awaitResults(2)).containsExactlyInAnyOrder("1 one", "2 two");
            assertThat(replica.engine.status().sources().get("s").rejected()).isOne();
        }
    }

    @Test
    void aFileIsReadAlikeAndARepeatedEventCountsOnce() {
        String event =
                "{\"specversion\":\"1.0\",\"id\":\"e\",\"source\":\"/\",\"type\":\"t\",\"data\":{\"id\":1,\"v\":\"one\"}}";
        Desk desk = new Desk(folder)
                .write("s.jsonl", String.join("\n", event, event, "{\"op\":\"d\",\"before\":{\"id\":1}}", ""))
                .write("stops.yaml", PIPELINE.formatted("p", "from: {file: s.jsonl}"))
                .write("skips.yaml", PIPELINE.formatted("p", "from: {file: s.jsonl}, skip-changes: true"));

        Desk.Done stopped = desk.tenon("run @stops.yaml");
        assertThat(stopped.status()).isOne();
        assertThat(stopped.err()).contains("s.jsonl:3: it is a delete");
        assertThat(desk.tenon("run @skips.yaml").succeeded().lines()).containsExactly("{\"id\":1,\"v\":\"one\"}");
    }
}
