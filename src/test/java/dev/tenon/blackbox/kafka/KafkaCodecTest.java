package dev.tenon.blackbox.kafka;

import static dev.tenon.blackbox.kafka.Topics.ADMIN;
import static dev.tenon.blackbox.kafka.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.NativeOnly;
import dev.tenon.blackbox.Outcome;
import dev.tenon.blackbox.Running;
import dev.tenon.testkit.Await;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Snappy, zstd and lz4 are C libraries, which the executable must carry, unpack and be called back by. */
@NativeOnly
class KafkaCodecTest {
    private static final int PADDING = 5000;
    private static final List<String> ROWS = IntStream.range(0, 200)
            .mapToObj(id -> "{\"id\":%d,\"note\":\"%s\"}".formatted(id, "x".repeat(PADDING)))
            .toList();

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
    void compressedRecordsAreReadAndWritten(String codec) {
        expectCopy(codec, copy(codec, "codec-" + codec), "codec-" + codec);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "lz4"})
    void theseNeedNoTemporaryFolder(String codec) {
        expectCopy(codec, withoutTemporaryFolder(copy(codec, "java-" + codec)), "java-" + codec);
    }

    @ParameterizedTest
    @ValueSource(strings = {"snappy", "zstd"})
    void theseEndTheRunWithTheFixIfTheyCannotBeUnpacked(String codec) {
        Outcome run = withoutTemporaryFolder(copy(codec, "packed-" + codec)).run();

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("-Djava.io.tmpdir=DIR").doesNotContain("a fault in Tenon");
    }

    private static Command withoutTemporaryFolder(Command command) {
        Path file = Topics.pipeline("");
        return command.env("TENON_JAVA_OPTS", "-Djava.io.tmpdir=" + file.resolve("under-a-file"));
    }

    /** Fills NAME-in, and gives the command that copies it to NAME-out. */
    private static Command copy(String codec, String name) {
        BROKER.createTopic(name + "-in", 1);
        BROKER.createTopic(name + "-out", 1);
        try (var producer = BROKER.producer(Map.of("compression.type", codec))) {
            for (String row : ROWS) {
                var unused = producer.send(new ProducerRecord<>(name + "-in", row));
            }
        }
        return Command.tenon("run", Topics.pipeline("""
                name: %1$s
                sources:
                  rows: {columns: {id: long, note: string}, from: {kafka: {bootstrap: BROKER, topic: %1$s-in}}}
                query: SELECT id, note FROM rows
                to: {kafka: {bootstrap: BROKER, topic: %1$s-out, options: {compression.type: %2$s}}}
                """.formatted(name, codec)));
    }

    private static void expectCopy(String codec, Command copy, String name) {
        try (Running run = copy.start()) {
            Await.until(
                    "all is copied",
                    () -> !run.isAlive() || Topics.read(name + "-out").size() >= ROWS.size());
            run.terminate().expectSuccess();
        }
        assertThat(Topics.read(name + "-out")).extracting(ConsumerRecord::value).isEqualTo(ROWS);
        assertThat(List.of(bytesOnDisk(name + "-in"), bytesOnDisk(name + "-out")))
                .as("the topics' sizes under " + codec)
                .allMatch(bytes -> bytes < ROWS.size() * PADDING / 4);
    }

    private static long bytesOnDisk(String topic) {
        Node broker = Topics.await(ADMIN.describeCluster().nodes()).iterator().next();
        return Topics.await(ADMIN.describeLogDirs(List.of(broker.id())).allDescriptions())
                .get(broker.id())
                .values()
                .iterator()
                .next()
                .replicaInfos()
                .get(new TopicPartition(topic, 0))
                .size();
    }
}
