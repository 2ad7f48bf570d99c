package dev.tenon.tools.sink;

import static dev.tenon.tools.kafka.TestTopic.BROKER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.connectors.kafka.KafkaSink;
import dev.tenon.connectors.kafka.KafkaTo;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.kafka.TestTopic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A topic's own settings decide what it is sent, and only a fault of one record makes a dead letter. */
class KafkaSinkTest {
    private final Desk desk;

    KafkaSinkTest(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @Test
    void aCompactedTopicNeedsAKeyAndOnlyAResultWhoseKeyIsNullIsRefused() {
        TestTopic topic = TestTopic.create(1, "cleanup.policy=compact");
        desk.lines("a.jsonl", "{'k':'one','v':'1'}", "{'k':null,'v':'2'}", "{'k':'three','v':'3'}");

        Desk.Done keyless = run(topic, "");
        assertThat(keyless.status()).isOne();
        assertThat(keyless.err()).contains("is compacted", "key: COLUMN").doesNotContain(" read, ");
        Desk.Done checked = desk.tenon("check @p.yaml");
        assertThat(checked.out() + checked.err()).contains("is compacted");

        Desk.Done keyed = run(topic, "key: k");
        assertThat(keyed.status()).isOne();
        assertThat(keyed.err()).contains("its key is NULL", "refused 1 output for good");
        assertThat(BROKER.read(topic.name())).map(ConsumerRecord::key).containsExactlyInAnyOrder("one", "three");
    }

    @Test
    void aTopicThatWasNotCheckedAtTheStartMakesResultsWaitAndTakesReportsByTheirIds() {
        TestTopic topic = TestTopic.create(1, "cleanup.policy=compact");
        Output late = output(Output.Kind.LATE, 1, 10);
        try (KafkaSink results = new KafkaSink("p", to(topic));
                KafkaSink reports = KafkaSink.ofSide("p", to(topic), Output.Kind.LATE, null)) {
            Sink.Delivery delivery =
                    results.send(1, List.of(output(Output.Kind.RESULT, 2, 10))).join();

            assertThat(delivery.retry()).hasSize(1);
            assertThat(delivery.problem()).contains("is compacted");
            assertThat(reports.send(2, List.of(late)).join()).isEqualTo(Sink.Delivery.ACCEPTED);
        }
        assertThat(BROKER.read(topic.name())).map(ConsumerRecord::key).containsExactly(late.id());
    }

    @Test
    void aRecordIsTooLargeOnlyByTheLimitOfItsTopic() {
        for (int limit : List.of(5_000, 3_000_000)) {
            TestTopic topic = TestTopic.create(1, "max.message.bytes=" + limit);
            List<Output> outputBatch = IntStream.range(0, 100)
                    .mapToObj(i -> output(Output.Kind.RESULT, i, i == 40 ? limit - 500 : i == 60 ? limit : 500))
                    .toList();
            try (KafkaSink sink = new KafkaSink("p", to(topic))) {
                Sink.Delivery delivery = sink.send(1, outputBatch).join();

                assertThat(delivery.retry()).as(delivery.problem()).isEmpty();
                assertThat(delivery.refused()).containsExactly(outputBatch.get(60));
                assertThat(delivery.refusal()).contains("too large", "max.message.bytes");
            }
            assertThat(BROKER.read(topic.name()).size()).isEqualTo(99);
        }
    }

    @Test
    void eachOutputHasItsOwnTopicKeyAndTypeAndTwoCanShareATopic() {
        TestTopic shared = TestTopic.create(1);
        TestTopic own = TestTopic.create(1);
        desk.lines("a.jsonl", "{'k':'one','v':'1'}", "{'k':'two','v':'2'}")
                .write("p.yaml", """
                        name: p
                        sources: {a: {columns: {k: string, v: string}, from: {file: a.jsonl}}}
                        outputs:
                          keys: {query: SELECT k FROM a, to: {kafka: {bootstrap: "%1$s", topic: %2$s, type: keys}}}
                          values: {query: SELECT v FROM a, to: {kafka: {bootstrap: "%1$s", topic: %2$s, type: values}}}
                          both: {query: "SELECT k, v FROM a", to: {kafka: {bootstrap: "%1$s", topic: %3$s, key: v}}}
                        """.formatted(BROKER.bootstrap(), shared.name(), own.name()))
                .tenon("run @p.yaml")
                .succeeded();
        assertThat(BROKER.read(own.name())).map(ConsumerRecord::key).containsExactly("1", "2");
        assertThat(BROKER.read(shared.name()))
                .map(sent -> new String(sent.headers().lastHeader("ce_type").value(), UTF_8) + " " + sent.value())
                .containsExactlyInAnyOrder(
                        "keys {\"k\":\"one\"}", "keys {\"k\":\"two\"}", "values {\"v\":\"1\"}", "values {\"v\":\"2\"}");
    }

    private Desk.Done run(TestTopic topic, String key) {
        return desk.write("p.yaml", """
                name: topical
                sources:
                  a: {columns: {k: string, v: string}, from: {file: a.jsonl}}
                query: SELECT k, v FROM a
                to: %s
                """.formatted(topic.from(key))).tenon("run @p.yaml");
    }

    private static KafkaTo to(TestTopic topic) {
        return new KafkaTo(new KafkaCluster(BROKER.bootstrap(), Map.of()), topic.name(), OptionalInt.empty(), "out");
    }

    private static Output output(Output.Kind kind, long id, int bytes) {
        return new Output(kind, id, OptionalLong.empty(), "x".repeat(bytes).getBytes(UTF_8));
    }
}
