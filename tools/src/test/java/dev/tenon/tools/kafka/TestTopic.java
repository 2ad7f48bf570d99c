package dev.tenon.tools.kafka;

import dev.tenon.connectors.kafka.ClusterAdmin;
import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.KafkaBroker;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/** A topic of the shared broker. Single quotes in its records become double. */
public record TestTopic(String name) {
    public static final KafkaBroker BROKER = KafkaBroker.shared();

    static final Admin ADMIN = BROKER.admin();

    /** Its tombstones go as soon as the cleaner gets to them. */
    public static TestTopic compacted(String policy) {
        return create(
                1,
                "cleanup.policy=" + policy,
                "segment.ms=10",
                "min.cleanable.dirty.ratio=0",
                "delete.retention.ms=100");
    }

    public static TestTopic create(int partitions, String... settings) {
        return new TestTopic("t-" + UUID.randomUUID().toString().substring(0, 8)).make(partitions, settings);
    }

    /** Each setting is NAME=VALUE. */
    private TestTopic make(int partitions, String... settings) {
        Map<String, String> configs =
                Stream.of(settings).map(each -> each.split("=")).collect(Collectors.toMap(it -> it[0], it -> it[1]));
        await(ADMIN.createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(configs)))
                .all());
        awaitPartitions(partitions);
        return this;
    }

    public TestTopic makeAgain(int partitions) {
        await(ADMIN.deleteTopics(List.of(name)).all());
        awaitPartitions(0);
        return make(partitions);
    }

    public TestTopic grow(int partitions) {
        await(ADMIN.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions)))
                .all());
        awaitPartitions(partitions);
        return this;
    }

    private void awaitPartitions(int count) {
        try (ClusterAdmin brokers = new ClusterAdmin(new KafkaCluster(BROKER.bootstrap(), Map.of()))) {
            Await.until(name + " has " + count + " partitions", () -> brokers.partitionCount(name) == count);
        }
    }

    /** The value of {@code from}. */
    public String from(String... keys) {
        return "{kafka: {bootstrap: \"%s\", topic: %s, %s}}"
                .formatted(BROKER.bootstrap(), name, String.join(", ", keys));
    }

    /** A row of a table whose columns are id and v; a tombstone if v is null. */
    public ProducerRecord<String, String> row(int partition, long id, String v) {
        return record(partition, id, v == null ? null : "{'id':%d,'v':'%s'}".formatted(id, v));
    }

    public ProducerRecord<String, String> record(int partition, long id, String value) {
        return new ProducerRecord<>(
                name, partition, "{\"id\":" + id + "}", value == null ? null : value.replace('\'', '"'));
    }

    public TestTopic put(int partition, long id, String v) {
        return send(Stream.of(row(partition, id, v)));
    }

    public TestTopic send(int partition, long id, String value) {
        return send(Stream.of(record(partition, id, value)));
    }

    public TestTopic send(Stream<ProducerRecord<String, String>> records) {
        try (KafkaProducer<String, String> producer = BROKER.producer(Map.of("linger.ms", 0))) {
            for (Future<RecordMetadata> sent : records.map(producer::send).toList()) {
                sent.get();
            }
        } catch (ExecutionException | InterruptedException failed) {
            throw new AssertionError(failed);
        }
        return this;
    }

    public TestTopic deleteBefore(int partition, long offset) {
        await(ADMIN.deleteRecords(Map.of(new TopicPartition(name, partition), RecordsToDelete.beforeOffset(offset)))
                .all());
        return this;
    }

    /** Sends a row with the id 0 until the broker's cleaner has removed every record of this id. */
    public TestTopic awaitCleaned(long id) {
        Await.until(id + " is cleaned away", () -> {
            put(0, 0, "filler");
            return BROKER.read(name).stream().noneMatch(record -> record.key().equals("{\"id\":" + id + "}"));
        });
        return this;
    }

    /** A Debezium event that gives a row, at a place in the log that is also its second of 2025. */
    public TestTopic change(int partition, long id, String v, long lsn, String snapshot) {
        return send(
                partition,
                id,
                "{'op':'%s','after':{'id':%d,'v':'%s'},'source':{'table':'t','lsn':%d,'ts_ms':%d,'snapshot':'%s'}}"
                        .formatted(
                                snapshot.equals("false") ? "u" : "r",
                                id,
                                v,
                                lsn,
                                1_735_689_600_000L + 1000 * lsn,
                                snapshot));
    }

    static <T> T await(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }
}
