package dev.tenon.blackbox.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.blackbox.Command;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** The shared broker, as the tests of this package use it. */
final class Topics {
    static final KafkaBroker BROKER = KafkaBroker.shared();
    static final Admin ADMIN = BROKER.admin();

    private static final KafkaProducer<byte[], byte[]> PRODUCER =
            BROKER.producer(Map.of("batch.size", 1 << 18, "metadata.max.age.ms", 500), new ByteArraySerializer());

    private static final AtomicReference<@Nullable Exception> FIRST_FAILURE = new AtomicReference<>();

    private Topics() {}

    /** Writes a pipeline file, in which {@code BROKER} stands for the broker's address. */
    static Path pipeline(String text) {
        try {
            return Files.writeString(
                    Scratch.folder("pipeline").resolve("p.yaml"),
                    text.replace("BROKER", '"' + BROKER.bootstrap() + '"'));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Command withRedis(String command, Path pipeline) {
        return Command.tenon(command, pipeline, "--redis", RedisServer.shared().url());
    }

    /** Key and value are text, bytes or null; single quotes in text become double. Headers are names and values. */
    static void send(String topic, int partition, @Nullable Object key, @Nullable Object value, String... headers) {
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, bytes(key), bytes(value));
        for (int i = 0; i < headers.length; i += 2) {
            record.headers().add(headers[i], headers[i + 1].getBytes(UTF_8));
        }
        send(record);
    }

    static void sendAt(String topic, Instant timestamp, String value) {
        send(new ProducerRecord<>(topic, 0, timestamp.toEpochMilli(), null, bytes(value)));
    }

    private static void send(ProducerRecord<byte[], byte[]> record) {
        var unused = PRODUCER.send(record, (metadata, failure) -> FIRST_FAILURE.compareAndSet(null, failure));
    }

    /** Fails if the broker has not taken a record, so that its absence is not laid at Tenon's door. */
    static void flush() {
        PRODUCER.flush();
        Exception failure = FIRST_FAILURE.getAndSet(null);
        if (failure != null) {
            throw new AssertionError("the broker did not take a test's record", failure);
        }
    }

    private static byte @Nullable [] bytes(@Nullable Object data) {
        return data instanceof String text ? text.replace('\'', '"').getBytes(UTF_8) : (byte[]) data;
    }

    /** All that a topic holds now. */
    static List<ConsumerRecord<String, String>> read(String topic) {
        return BROKER.read(topic);
    }

    static List<ConsumerRecord<String, String>> awaitRecords(String topic, int count) {
        Await.until(topic + " has " + count + " records", () -> read(topic).size() >= count);
        return read(topic);
    }

    static String header(ConsumerRecord<String, String> record, String name) {
        return new String(record.headers().lastHeader(name).value(), UTF_8);
    }

    /** The sum of a group's offsets. */
    static long mirrored(String group) {
        return await(ADMIN.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()).values().stream()
                .mapToLong(OffsetAndMetadata::offset)
                .sum();
    }

    static <T> T await(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }
}
