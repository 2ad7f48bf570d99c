package dev.tenon.tools.kafka;

import static dev.tenon.tools.kafka.TestTopic.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Status;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which partitions of a real topic hold the watermark. */
class KafkaTimeTest {
    private static final long START_SECOND = 1_735_689_600L;

    private final TestTopic topic = TestTopic.create(4);

    @TempDir
    Path folder;

    @Test
    void aPartitionWithARecentRecordHoldsItAndAnOldOrEmptyOneDoesNot() {
        topic.send(Stream.of(row(0, 50, Duration.ZERO), row(1, 20, Duration.ZERO), row(2, 10, Duration.ofMinutes(2))));
        try (Replica replica = start()) {
            assertThat(secondOnceRead(replica, 3)).isEqualTo(20);

            topic.send(Stream.of(row(1, 30, Duration.ofDays(1))));
            assertThat(secondOnceRead(replica, 4)).isEqualTo(30);
        }
    }

    @Test
    void anOpenTransactionHoldsItFromItsFirstRecord() throws Exception {
        topic.send(Stream.of(row(0, 10, Duration.ZERO)));
        try (Replica replica = start();
                KafkaProducer<String, String> slow = BROKER.producer(Map.of("transactional.id", topic.name()))) {
            assertThat(secondOnceRead(replica, 1)).isEqualTo(10);
            slow.initTransactions();
            slow.beginTransaction();
            slow.send(row(1, 20, Duration.ZERO)).get();
            topic.send(Stream.of(row(0, 50, Duration.ZERO)));
            assertThat(secondOnceRead(replica, 2)).isEqualTo(10);

            slow.commitTransaction();
            assertThat(secondOnceRead(replica, 3)).isEqualTo(20);
        }
    }

    private Replica start() {
        return new Replica(new Desk(folder)
                .write("p.yaml", """
                name: %s
                sources:
                  s: {columns: {id: long, ts: timestamp}, time: ts, watermark: 0s, from: %s}
                query: SELECT a.id FROM s a JOIN s b ON b.id = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MINUTE
                """.formatted(topic.name(), topic.from()))
                .pipeline("p.yaml"));
    }

    /** The watermark, after a tick that follows so many accepted rows. */
    private static long secondOnceRead(Replica replica, long rows) {
        replica.await(rows + " rows", status -> status.sources().get("s").accepted() == rows);
        Status ticked = replica.await(
                        "a watermark", status -> status.watermarkMicros().isPresent())
                .engine
                .status();
        return ticked.watermarkMicros().getAsLong() / 1_000_000 - START_SECOND;
    }

    private ProducerRecord<String, String> row(int partition, long second, Duration age) {
        String value = "{\"id\":%d,\"ts\":%d}".formatted(second, (START_SECOND + second) * 1000);
        return new ProducerRecord<>(topic.name(), partition, System.currentTimeMillis() - age.toMillis(), null, value);
    }
}
