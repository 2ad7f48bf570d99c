package dev.tenon.tools.rebuild;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.connectors.kafka.ClusterAdmin;
import dev.tenon.connectors.kafka.KafkaFrom;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Status;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.kafka.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KafkaRebuildTest {
    private static final KafkaBroker BROKER = KafkaBroker.shared();
    private static final String PIPELINE = """
            name: NAME
            sources:
              orders:
                columns: {order_id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: {kafka: {bootstrap: "BROKER", topic: NAME-orders}}
              payments:
                columns: {payment_id: string, order_id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: {kafka: {bootstrap: "BROKER", topic: NAME-payments}}
            query: |
              SELECT o.order_id, p.payment_id, o.ts FROM orders o
              LEFT JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
            """;

    private Desk desk;

    @BeforeEach
    void openDesk(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    /** The incident that docs/operations.md shows. */
    @Test
    void aRefreshFromATopicWhoseOldRecordsAreGoneIsRefusedAndThenDoneFromTheArchive() throws IOException {
        String sinks = "to: {file: settled.jsonl}\narchive: {file: archive.jsonl, keep: 90d}\n";
        Pipeline pipeline = start("shop", sinks);
        sendDay("shop", 1);
        try (Live live = new Live(pipeline)) {
            live.tickUntil(status -> received(status) == 3);
            Files.move(desk.path("archive.jsonl"), desk.path("backup"));
            sendDay("shop", 2);
            live.tickUntil(status -> received(status) == 6 && status.results() == 3);
        }
        deleteBefore("shop-orders", 2);
        deleteBefore("shop-payments", 1);
        write("shop", PIPELINE.replace("o.ts FROM", "o.ts, p.ts AS paid_at FROM") + sinks);
        assertThat(desk.tenon("status @shop.yaml" + Live.REDIS).succeeded().out())
                .contains("orders: from 2025-03-02T10:00:00Z in its topic; the archive has what arrived since");
        List<String> before = desk.read("settled.jsonl");

        Desk.Done refused = desk.tenon("refresh @shop.yaml --yes" + Live.REDIS);
        assertThat(refused.status()).isOne();
        assertThat(desk.read("settled.jsonl")).isEqualTo(before);
        assertInManual(refused.out() + refused.err());

        Files.copy(desk.path("backup"), desk.path("archive.20250301T102000-5e1f0a.jsonl"));
        assertInManual(
                desk.tenon("refresh @shop.yaml --yes" + Live.REDIS).succeeded().out());
        assertThat(desk.read("settled.jsonl"))
                .hasSize(3)
                .allMatch(row -> row.contains("paid_at"))
                .anyMatch(row -> row.contains("p1a"));

        send("shop-payments", "{'payment_id':'p2b','order_id':'o2b','ts':'2025-03-02T10:25:00Z'}");
        try (Live live = new Live(desk.pipeline("shop.yaml"))) {
            live.tickUntil(status -> status.results() == 4);
            assertThat(received(live.engine.status())).isEqualTo(7);
        }
        assertThat(desk.read("settled.jsonl")).hasSize(4).last().asString().contains("p2b");
    }

    @Test
    void resultsThatComeAgainFromAResetOrFromAnArchiveInATopicHaveTheirOldIds() {
        String name = Live.freshName();
        Pipeline pipeline = start(name, """
                to: {kafka: {bootstrap: "BROKER", topic: NAME-out}}
                archive: {kafka: {bootstrap: "BROKER", topic: NAME-all}, keep: 2d}
                """);
        String call = " @" + name + ".yaml --yes" + Live.REDIS;
        sendDay(name, 1);
        sendDay(name, 2);
        try (Live live = new Live(pipeline)) {
            live.tickUntil(status -> status.results() == 3);
        }

        assertThat(desk.tenon("reset" + call + " --to 2025-03-02").succeeded().out())
                .contains("from offset 2, not 4", "from offset 1, not 2", "under its old id");
        try (Live live = new Live(pipeline)) {
            live.tickUntil(status -> received(status) == 3 && status.results() == 1);
        }
        deleteBefore(name + "-orders", 4);
        desk.tenon("refresh" + call).succeeded();

        assertThat(BROKER.read(name + "-out")).hasSize(7);
        desk.write(
                "whole.jsonl",
                desk.tenon("replay @" + name + ".yaml --to 2025-03-02T10:10:00Z")
                        .succeeded()
                        .out());
        assertThat(desk.tenon("compare @whole.jsonl kafka://" + BROKER.bootstrap() + "/" + name + "-out")
                        .succeeded()
                        .out())
                .contains("-out: 3 rows");
        try (Admin admin = BROKER.admin()) {
            ConfigResource archive = new ConfigResource(ConfigResource.Type.TOPIC, name + "-all");
            assertThat(await(admin.describeConfigs(List.of(archive)).all())
                            .get(archive)
                            .get("retention.ms")
                            .value())
                    .isEqualTo("172800000");
        }
    }

    @Test
    void aRefreshArchivesWhatOnlyTheTopicHasAndWithNoStateGoesByTheTarget() {
        String name = Live.freshName();
        start(name, "to: {file: out.jsonl}\narchive: {file: all.jsonl}\n");
        String call = " @" + name + ".yaml --yes" + Live.REDIS;
        sendDay(name, 1);
        sendDay(name, 2);

        desk.tenon("refresh" + call).succeeded();
        assertThat(desk.read("out.jsonl")).hasSize(3);
        assertThat(desk.read("all.jsonl")).hasSize(6);

        desk.write("all.jsonl", "").tenon("drop" + call).succeeded();
        deleteBefore(name + "-orders", 1);
        Desk.Done refused = desk.tenon("refresh" + call);
        assertThat(refused.status()).isOne();
        assertThat(refused.err())
                .contains("no longer has the offsets 0 to 0", "the target covers 2025-03-01T10:00:00Z");
    }

    private Pipeline lookUpIn(TestTopic table) {
        return desk.write("p.yaml", """
                name: %s
                sources:
                  asked: {columns: {id: long}, from: {cloudevents: {type: asked}}}
                tables:
                  t: {columns: {id: long, v: string}, key: [id], from: %s}
                query: SELECT t.v FROM asked a JOIN t ON t.id = a.id
                to: {file: out.jsonl}
                archive: {file: all.jsonl}
                """.formatted(table.name(), table.from())).pipeline("p.yaml");
    }

    /** Runs a replica that asks for the ids 1 to 3, until it has answered. */
    private static void ask(Pipeline pipeline) {
        try (Live live = new Live(pipeline)) {
            Stream.of("1", "2", "3").forEach(id -> live.post("asked", id, "{'id':" + id + "}"));
            Map<String, Long> ends;
            KafkaFrom from = (KafkaFrom) pipeline.tables().get(0).from();
            try (ClusterAdmin brokers = new ClusterAdmin(from.cluster())) {
                ends = brokers.endOffsets(from.topic());
            }
            live.tickUntil(status -> status.stateRows() == 0
                    && status.tables().get("t").ready()
                    && status.tables().get("t").offsets().equals(ends));
        }
    }

    private void expectRebuilt(String... values) {
        List<String> expected =
                Stream.of(values).map("{\"v\":\"%s\"}"::formatted).toList();
        Desk.Done replay = desk.tenon("replay @p.yaml").succeeded();
        assertThat(replay.lines()).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(replay.err()).doesNotContain("warning");
        desk.tenon("refresh @p.yaml --yes" + Live.REDIS).succeeded();
        assertThat(desk.read("out.jsonl")).containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void aTableIsRebuiltWithoutTheRowsWhoseTombstonesAreGoneOrThatAnEarlierTopicHad() {
        TestTopic topic = TestTopic.compacted("compact").put(0, 1, "one").put(0, 2, "two");
        Pipeline pipeline = lookUpIn(topic);
        ask(pipeline);
        topic.put(0, 2, null).awaitCleaned(2);
        expectRebuilt("one");

        topic.makeAgain(1).put(0, 2, "new two").put(0, 3, "new three");
        ask(pipeline);
        // From here on, only the archive has these two.
        topic.deleteBefore(0, 2).put(0, 1, "new one");
        expectRebuilt("new one", "new two", "new three");

        topic.put(0, 3, "newer three");
        ask(pipeline);
        topic.deleteBefore(0, 4);
        expectRebuilt("new one", "new two", "newer three");
    }

    @Test
    void aTopicThatHasLostItsStartIsNotTakenForTheWholeTable() {
        lookUpIn(TestTopic.create(1).put(0, 1, "lost").put(0, 2, "kept").deleteBefore(0, 1));
        desk.write("all.jsonl", "");

        assertThat(desk.tenon("replay @p.yaml").err()).contains("has lost its start");
        Desk.Done refused = desk.tenon("refresh @p.yaml --yes" + Live.REDIS);
        assertThat(refused.status()).isOne();
        assertThat(refused.err()).contains("has lost its start");
    }

    private static void assertInManual(String output) throws IOException {
        UnaryOperator<String> timeless = text -> text.replaceAll("took [\\d.]+ s", "took _");
        assertThat(timeless.apply(Files.readString(Path.of("../docs/operations.md"))))
                .contains(timeless.apply(output));
    }

    private Pipeline start(String name, String sinks) {
        BROKER.createTopic(name + "-orders", 1);
        BROKER.createTopic(name + "-payments", 1);
        return write(name, PIPELINE + sinks);
    }

    private Pipeline write(String name, String text) {
        return desk.write(name + ".yaml", text.replace("NAME", name).replace("BROKER", BROKER.bootstrap()))
                .pipeline(name + ".yaml");
    }

    /** Two orders, of which the first is paid. */
    private static void sendDay(String name, int day) {
        send(
                name + "-orders",
                "{'order_id':'o%da','ts':'2025-03-0%<dT10:00:00Z'}".formatted(day),
                "{'order_id':'o%db','ts':'2025-03-0%<dT10:20:00Z'}".formatted(day));
        send(
                name + "-payments",
                "{'payment_id':'p%da','order_id':'o%<da','ts':'2025-03-0%<dT10:05:00Z'}".formatted(day));
    }

    private static void send(String topic, String... values) {
        try (KafkaProducer<String, String> producer = BROKER.producer(Map.of())) {
            for (String value : values) {
                var unused = producer.send(new ProducerRecord<>(topic, value.replace('\'', '"')));
            }
        }
    }

    private static void deleteBefore(String topic, long offset) {
        try (Admin admin = BROKER.admin()) {
            await(admin.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(offset)))
                    .all());
        }
    }

    private static long received(Status status) {
        return status.sources().values().stream()
                .mapToLong(Status.FeedStatus::received)
                .sum();
    }

    private static <T> T await(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }
}
