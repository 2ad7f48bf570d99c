package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.BadRow;
import io.smallrye.reactive.messaging.kafka.impl.ReactiveKafkaConsumer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The first records of each partition of a topic. Reading them joins no group and commits nothing. */
final class TopicSample {
    private static final int MAX_RECORDS = 20_000;
    private static final long MAX_BYTES = 32 << 20;
    private static final long TIME_LIMIT_NANOS = TimeUnit.SECONDS.toNanos(20);

    /** A record's value, as JSON if it is in the registry's format, and its attributes. */
    public record Value(byte[] json, Function<String, @Nullable String> attributes) {}

    private final RegistryDeserializer payloads;
    private final Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> partitions = new LinkedHashMap<>();

    private TopicSample(KafkaFrom from) {
        this.payloads = new RegistryDeserializer(from.registry());
    }

    /** Throws {@link KafkaError} if the topic is missing, empty or out of reach. */
    public static TopicSample read(KafkaFrom from) {
        Map<TopicPartition, Long> ends;
        try (ClusterAdmin brokers = new ClusterAdmin(from.cluster())) {
            List<TopicPartition> partitions = brokers.partitions(from.topic());
            if (partitions.isEmpty()) {
                throw new KafkaError(brokers.missing(from.topic()), false);
            }
            ends = brokers.offsets(partitions, OffsetSpec.latest());
        }
        TopicSample sample = new TopicSample(from);
        ReactiveKafkaConsumer<byte[], byte[]> client = Clients.consumer(from.cluster(), null);
        try {
            client.runOnPollingThread(consumer -> {
                        sample.fetch(consumer, ends);
                    })
                    .await()
                    .indefinitely();
        } catch (KafkaException thrown) {
            throw KafkaErrors.of(from.cluster(), thrown);
        } finally {
            Clients.close(client::close);
        }
        if (sample.values().isEmpty()) {
            throw new KafkaError(
                    "the topic %s has no records to learn from: send it some first".formatted(from.topic()), false);
        }
        return sample;
    }

    private void fetch(
            org.apache.kafka.clients.consumer.Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> ends) {
        consumer.assign(ends.keySet());
        consumer.seekToBeginning(ends.keySet());
        long deadline = System.nanoTime() + TIME_LIMIT_NANOS;
        long bytes = 0;
        while (consumer.paused().size() < ends.size() && bytes < MAX_BYTES && System.nanoTime() - deadline < 0) {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(100));
            for (ConsumerRecord<byte[], byte[]> record : records) {
                bytes += record.serializedValueSize();
            }
            ends.forEach((partition, end) -> {
                List<ConsumerRecord<byte[], byte[]>> kept =
                        partitions.computeIfAbsent(partition, unused -> new ArrayList<>());
                kept.addAll(records.records(partition));
                if (kept.size() >= MAX_RECORDS / ends.size() || consumer.position(partition) >= end) {
                    consumer.pause(List.of(partition));
                }
            });
        }
    }

    /** Returns the values, without tombstones. It throws {@link KafkaError} if none of them can be turned into JSON. */
    public List<Value> values() {
        List<Value> values = new ArrayList<>();
        String reason = null;
        for (List<ConsumerRecord<byte[], byte[]>> records : partitions.values()) {
            for (ConsumerRecord<byte[], byte[]> record : records) {
                try {
                    byte[] json = payloads.value(record.value());
                    if (json != null) {
                        values.add(new Value(json, name -> RecordParser.attribute(payloads, record, name)));
                    }
                } catch (BadRow bad) {
                    reason = record.topic() + ": " + bad.reason();
                }
            }
        }
        if (values.isEmpty() && reason != null) {
            throw new KafkaError(reason, false);
        }
        return values;
    }

    /** Decodes the sample for a feed, merging the partitions by its first timestamp column as a replay would. */
    public void decode(Feed feed, RecordDecoder decoder, Consumer<Input> inputs) {
        RecordParser reader = new RecordParser(feed, payloads, decoder);
        List<Column> columns = feed.schema().columns();
        OptionalInt time = IntStream.range(0, columns.size())
                .filter(position -> columns.get(position).type() == Type.TIMESTAMP)
                .findFirst();
        record Placed(long reached, Input input) {}
        List<Placed> all = new ArrayList<>();
        partitions.forEach((partition, records) -> {
            Split split = new Split(TopicEnds.splitName(partition), false);
            long reached = Long.MIN_VALUE;
            for (ConsumerRecord<byte[], byte[]> record : records) {
                Input input = reader.decode(split, record);
                if (!(input instanceof Input.StreamRow row) || time.isEmpty()) {
                    reached = Math.max(reached, time.isEmpty() || feed instanceof Table ? record.timestamp() : reached);
                } else if (row.values()[time.getAsInt()] instanceof Long micros) {
                    reached = Math.max(reached, micros);
                }
                all.add(new Placed(reached, input));
            }
        });
        all.sort(Comparator.comparingLong(Placed::reached));
        all.forEach(placed -> inputs.accept(placed.input()));
    }
}
