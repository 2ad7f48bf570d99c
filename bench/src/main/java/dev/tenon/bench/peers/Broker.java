package dev.tenon.bench.peers;

import dev.tenon.bench.peers.Topic.Event;
import dev.tenon.testkit.KafkaBroker;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** A real broker, which is given each input topic when a workload first needs it. */
final class Broker implements AutoCloseable {
    private static final int PARTITIONS = 4;

    // The rows' times are long past, so the broker must not apply a peer's retention to its changelogs.
    private final KafkaBroker kafka =
            KafkaBroker.start("log.initial.task.delay.ms=86400000", "log.retention.check.interval.ms=86400000");
    private final Producer<String, String> producer = kafka.producer(Map.of("linger.ms", 100, "batch.size", 65_536));
    private final Map<String, Long> sizes = new HashMap<>();
    private long sentinels;

    String bootstrap() {
        return kafka.bootstrap();
    }

    /** Gives the number of events. */
    long load(List<Topic> topics) {
        return topics.stream()
                .mapToLong(topic -> sizes.computeIfAbsent(topic.name(), name -> load(topic)))
                .sum();
    }

    private long load(Topic topic) {
        kafka.createTopic(topic.name(), PARTITIONS);
        int[] numbers = topic.inOrder().toArray();
        for (int number : numbers) {
            send(topic, null, topic.event().apply(number));
        }
        sendSentinels(List.of(topic));
        return numbers.length;
    }

    void sendSentinels(List<Topic> topics) {
        for (Topic topic : topics) {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                send(topic, partition, topic.sentinel(sentinels++));
            }
        }
        producer.flush();
    }

    /** A record that is lost shows as a missing result. */
    private void send(Topic topic, @Nullable Integer partition, Event event) {
        var unused = producer.send(
                new ProducerRecord<>(topic.name(), partition, event.time().toEpochMilli(), event.key(), event.json()));
    }

    /** Makes a topic for results, and reads it. */
    KafkaConsumer<byte[], byte[]> watch(String topic) {
        kafka.createTopic(topic, PARTITIONS);
        KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers", bootstrap(),
                        "auto.offset.reset", "earliest",
                        "max.poll.records", 10_000,
                        "fetch.min.bytes", 500_000,
                        "fetch.max.wait.ms", 100),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        consumer.assign(IntStream.range(0, PARTITIONS)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .toList());
        return consumer;
    }

    /** Deletes the results and changelogs of past runs. */
    void keepOnlyInputs() {
        try (Admin admin = kafka.admin()) {
            Set<String> others = new HashSet<>(await(admin.listTopics().names()));
            others.removeAll(sizes.keySet());
            await(admin.deleteTopics(others).all());
        }
    }

    private static <T> T await(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }

    @Override
    public void close() {
        producer.close();
        kafka.close();
    }
}
