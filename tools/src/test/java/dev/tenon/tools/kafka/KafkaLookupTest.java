package dev.tenon.tools.kafka;

import static dev.tenon.tools.kafka.TestTopic.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A lookup in a topic does not outrun its row. */
class KafkaLookupTest {
    private Desk desk;

    @BeforeEach
    void openDesk(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    private Pipeline pipeline(String text) {
        return desk.write("p.yaml", text).pipeline("p.yaml");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aRowThatWasWrittenJustBeforeIsFoundWhicheverReplicaReadsIt(int shards) throws Exception {
        TestTopic customers = TestTopic.create(2);
        Pipeline pipeline = pipeline(Replica.lookup(customers.from()) + "shards: " + shards);
        try (Replica one = new Replica(pipeline);
                Replica other = new Replica(pipeline);
                KafkaProducer<String, String> producer = BROKER.producer(Map.of("linger.ms", 0))) {
            one.awaitLoad(0);
            List<String> expected = new ArrayList<>();
            for (int id = 1; id <= 20; id++) {
                producer.send(customers.row(id % 2, id, "new")).get();
                (id % 4 < 2 ? one : other).post(id, -id);
                expected.addAll(List.of(id + " new", -id + " null"));
            }
            one.await("all results", status -> one.results.size() + other.results.size() >= 40);

            assertThat(Stream.concat(one.results.stream(), other.results.stream()))
                    .containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    @Test
    void aMissWaitsForARowBehindAnOpenTransactionAndAHitDoesNot() throws Exception {
        TestTopic customers = TestTopic.create(1).put(0, 1, "old");
        try (Replica replica = new Replica(pipeline(Replica.lookup(customers.from()))).awaitLoad(0);
                KafkaProducer<String, String> slow = BROKER.producer(Map.of("transactional.id", customers.name()))) {
            slow.initTransactions();
            slow.beginTransaction();
            slow.send(customers.row(0, 2, "aborted")).get();
            customers.put(0, 3, "behind");
            long mark = replica.table().nextMark();

            replica.post(2, 3).await("a mark is set", status -> replica.table().nextMark() > mark);
            assertThat(replica.ask(1)).containsExactly("1 old");
            slow.abortTransaction();

            assertThat(replica.awaitResults(3)).containsExactlyInAnyOrder("1 old", "2 null", "3 behind");
        }
    }

    @Test
    void aScheduledRunEndsWithItsMissesDecided() {
        TestTopic customers = TestTopic.create(2).put(1, 1, "one");
        TestTopic orders = TestTopic.create(2);
        orders.send(LongStream.range(0, 10_000).mapToObj(id -> orders.row((int) id % 2, id, "")));
        // Other options make it another consumer, as another cluster would.
        pipeline(Replica.lookup(orders.from("options: {client.id: other}"), customers.from()));

        assertThat(desk.tenon("run @p.yaml --available-now" + Replica.REDIS)
                        .succeeded()
                        .lines())
                .hasSize(10_000)
                .filteredOn(line -> !line.contains("null"))
                .containsExactly("{\"id\":1,\"v\":\"one\"}");
    }

    /** The table's records are far ahead of the source's in event time, so pacing alone would never read them. */
    @Test
    void aTableThatIsAlsoJoinedByTimeIsReadToItsEndForAMiss() {
        TestTopic rates = TestTopic.create(1);
        TestTopic trades = TestTopic.create(1);
        Pipeline pipeline = pipeline("""
                name: %s
                sources:
                  s: {columns: {id: long, ts: timestamp}, time: ts, watermark: 0s, from: %s}
                tables:
                  t: {columns: {id: long, v: string, ts: timestamp}, key: [id], time: ts, from: %s}
                query: |
                  SELECT s.id, now.v, past.v AS was FROM s
                  LEFT JOIN t now ON now.id = s.id LEFT JOIN t FOR SYSTEM_TIME AS OF s.ts AS past ON past.id = s.id
                """.formatted(rates.name(), trades.from(), rates.from()));
        try (Replica replica = new Replica(pipeline).awaitLoad(0)) {
            rates.send(LongStream.range(0, 6000)
                    .mapToObj(
                            id -> rates.record(0, id, "{'id':%d,'v':'r','ts':'2025-03-02T00:00:00Z'}".formatted(id))));
            trades.send(LongStream.range(0, 6000)
                    .mapToObj(
                            id -> trades.record(0, id, "{'id':%d,'ts':'2025-03-01T00:00:00Z'}".formatted(5999 - id))));

            assertThat(replica.awaitResults(6000)).allMatch(result -> result.endsWith(" r null"));
        }
    }
}
