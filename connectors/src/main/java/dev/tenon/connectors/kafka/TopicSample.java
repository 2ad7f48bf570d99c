package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.engine.connector.Sample;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.StructuredMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The first records of each partition of a topic, which is named as {@code kafka://HOST:PORT/TOPIC?schema-registry=URL&OPTION=VALUE}.
 * Reading them joins no group and commits nothing.
 */
final class TopicSample implements Sample {
    private static final int MAX_RECORDS = 20_000;
    private static final long MAX_BYTES = 32 << 20;
    private static final long TIME_LIMIT_NANOS = TimeUnit.SECONDS.toNanos(20);
    private static final Pattern ADDRESS = Pattern.compile("kafka://([^/@?\\s]+)/([\\w.-]+)(?:\\?(.*))?");

    /** A record's value, as JSON if it is in the registry's format, and its attributes. */
    private record Value(byte[] json, Function<String, @Nullable String> attributes) {}

    private final KafkaFrom topic;
    private final RegistryDeserializer payloads;
    private final Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> partitions = new LinkedHashMap<>();

    private TopicSample(KafkaFrom from) {
        this.topic = from;
        this.payloads = new RegistryDeserializer(from.registry());
    }

    /** Throws {@link KafkaError} if the topic is missing, empty or out of reach. */
    private static TopicSample read(KafkaFrom from) {
        Map<TopicPartition, Long> ends;
        try (ClusterAdmin brokers = new ClusterAdmin(from.cluster())) {
            List<TopicPartition> partitions = brokers.partitions(from.topic());
            if (partitions.isEmpty()) {
                throw new KafkaError(brokers.missing(from.topic()), false);
            }
            ends = brokers.offsets(partitions, OffsetSpec.latest());
        }
        TopicSample sample = new TopicSample(from);
        try {
            Clients.withConsumer(
                    from.cluster(), null, Clients.FetchSize.LARGE, consumer -> sample.fetch(consumer, ends));
        } catch (KafkaException thrown) {
            throw KafkaError.of(from.cluster(), thrown);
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
    private List<Value> values() {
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
    @Override
    public void decode(Feed feed, Consumer<Input> inputs) {
        RecordParser reader = new RecordParser(feed, payloads);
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

    static TopicSample of(String address) {
        Matcher parts = ADDRESS.matcher(address);
        if (!parts.matches()) {
            throw new ConnectorError.BadAddress(
                    "a topic is written kafka://HOST:PORT/TOPIC, as in kafka://localhost:9092/orders");
        }
        Map<String, String> options = new TreeMap<>();
        for (String parameter : Objects.requireNonNullElse(parts.group(3), "").split("&", -1)) {
            String[] pair = parameter.split("=", 2);
            if (pair.length == 2) {
                options.put(pair[0], SchemaRegistry.percentDecoded(pair[1]));
            }
        }
        String registry = options.remove("schema-registry");
        String brokers = parts.group(1).contains(":") ? parts.group(1) : parts.group(1) + ":9092";
        KafkaFrom topic = new KafkaFrom(
                new KafkaCluster(brokers, options),
                parts.group(2),
                KafkaFrom.EARLIEST,
                registry == null ? null : new SchemaRegistry(registry.replaceFirst("/+$", "")),
                false);
        return read(topic);
    }

    /** Returns the last part of the topic's name, since Debezium calls its topics PREFIX.SCHEMA.TABLE. */
    @Override
    public String name() {
        return topic.topic().replaceFirst("^.*\\.(?!v?\\d+$)(?=.)", "");
    }

    /** Returns the settings for a pipeline file, with an environment variable in place of each possible secret. */
    @Override
    public Map<String, ?> from() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("bootstrap", topic.cluster().bootstrap());
        settings.put("topic", topic.topic());
        SchemaRegistry registry = topic.registry();
        if (registry != null) {
            settings.put(
                    "schema-registry",
                    registry.userInfo().isPresent() ? new Variable("SCHEMA_REGISTRY") : registry.url());
        }
        Map<String, Object> options = new LinkedHashMap<>();
        topic.cluster().options().forEach((name, value) -> {
            String variable = "KAFKA_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
            options.put(name, KafkaCluster.isSecret(name) ? new Variable(variable) : value);
        });
        if (!options.isEmpty()) {
            settings.put("options", options);
        }
        return Map.of("kafka", settings);
    }

    @Override
    public void scan(Records scanned) {
        for (Value value : values()) {
            scanned.json(RecordDecoder.isStructured(value.attributes()) ? dataOf(value.json()) : value.json());
        }
    }

    private static byte[] dataOf(byte[] event) {
        try {
            return StructuredMode.read(event, false).get(0).data();
        } catch (BadEvent reportedByTheTrial) {
            return new byte[0];
        }
    }
}
