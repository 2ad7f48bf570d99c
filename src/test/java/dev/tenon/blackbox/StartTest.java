package dev.tenon.blackbox;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a start loads, and from where, as the JVM logs it. */
@JvmOnly
class StartTest {
    private static final String ARCHIVE = "shared objects file";
    private static final String MAIN = "dev.tenon.functions.Main";
    private static final String UNUSED =
            ".*(io\\.debezium|\\.(h2|cdc|connectors\\.(rate|socket)|kafka|avro|hadoop|parquet|delta|postgresql|mysql|mariadb))\\..*";

    @TempDir
    Path folder;

    @Test
    void anHttpPipelineOnRedisStartsFromTheArchiveAndLoadsNoConnectorThatItDoesNotUse() throws IOException {
        Path pipeline = Files.writeString(folder.resolve("start.yaml"), """
                name: start
                sources:
                  a: {columns: {k: long, ts: timestamp}, time: ts, watermark: 1s, from: {cloudevents: {type: a}}}
                  b: {columns: {k: long, ts: timestamp}, time: ts, watermark: 1s, from: {cloudevents: {type: b}}}
                query: SELECT a.k FROM a JOIN b ON a.k = b.k AND a.ts = b.ts
                to: {cloudevents: {type: joined}}
                """);
        try (RedisServer redis = RedisServer.start();
                Sink sink = Sink.start();
                Replica replica = Replica.start(logged(Command.tenon("serve", pipeline, "--redis", redis.url()))
                                .env("K_SINK", sink.url()))
                        .awaitReady()) {
            replica.post(Event.of("a", "1", "{\"k\": 1, \"ts\": 0}")).expectStatus(204);
            replica.post(Event.of("b", "2", "{\"k\": 1, \"ts\": 0}")).expectStatus(204);
            replica.tick().expectStatus(204);
            sink.await("start", 1);
            replica.process().terminate().expectSuccess();
        }

        Map<String, String> loaded = loaded();
        assertThat(loaded.keySet()).filteredOn(name -> name.matches(UNUSED)).isEmpty();
        assertThat(List.of(MAIN, "dev.tenon.state.RedisStore", "io.vertx.redis.client.impl.RESPParser"))
                .allSatisfy(name -> assertThat(loaded.get(name)).as(name).startsWith(ARCHIVE));
        assertThat(loaded.values())
                .filteredOn(source -> source.endsWith(".jar"))
                .as("classes that the training missed")
                .hasSizeLessThan(loaded.size() / 20);
    }

    @Test
    void theOtherCommandsHaveAnArchiveWithKafkaInIt() throws IOException {
        Path pipeline = Files.writeString(
                folder.resolve("start.yaml"), """
                name: start
                sources:
                  a: {columns: {k: long}, from: {kafka: {bootstrap: "%s", topic: start}}}
                query: SELECT k FROM a
                """.formatted(KafkaBroker.shared().bootstrap()));
        KafkaBroker.shared().createTopic("start", 1);
        try (var producer = KafkaBroker.shared().producer(Map.of())) {
            var unused = producer.send(new ProducerRecord<>("start", "{\"k\": 1}"));
        }
        try (Running run = logged(Command.tenon("run", pipeline)).start()) {
            Await.until("the record is read", () -> !run.out().isEmpty() || !run.isAlive());
            run.terminate().expectSuccess();
        }

        assertThat(loaded().get(KafkaConsumer.class.getName())).startsWith(ARCHIVE);
    }

    @Test
    void aMovedCopyMakesItsOwnArchiveAndOneThatDoesNotFitIsPassedOverInSilence() throws IOException {
        Path copy = Files.createDirectories(folder.resolve("copy/lib")).getParent();
        Command.of("cp", "-R", Project.root().resolve("bin"), copy).run().expectSuccess();
        Command.of("cp", "-R", Project.root().resolve("functions/target/quarkus-app"), copy.resolve("lib/tenon"))
                .run()
                .expectSuccess();
        Path cache = folder.resolve("a cache");
        Command version =
                logged(Command.of(copy.resolve("bin/tenon"), "--version")).env("TENON_CACHE", cache.toString());

        assertThat(sourceOfMain(version.env("K_SERVICE", "pod"))).endsWith(".jar");
        assertThat(cache).doesNotExist();

        assertThat(sourceOfMain(version.env("K_SERVICE", ""))).endsWith(".jar");
        Await.until("the archive is made", () -> filesIn(cache).stream().allMatch(Files::isRegularFile));
        assertThat(sourceOfMain(version)).startsWith(ARCHIVE);

        Files.setLastModifiedTime(filesIn(copy.resolve("lib/tenon/app")).get(0), FileTime.fromMillis(1_000));
        assertThat(sourceOfMain(version)).endsWith(".jar");

        Files.writeString(filesIn(cache).get(0), "not an archive");
        assertThat(sourceOfMain(version)).endsWith(".jar");
    }

    private String sourceOfMain(Command version) throws IOException {
        Outcome outcome = version.run().expectSuccess();
        assertThat(outcome.err()).isEmpty();
        assertThat(outcome.out()).matches("tenon \\S+\n");
        return loaded().get(MAIN);
    }

    private Command logged(Command command) {
        return command.in(folder)
                .env("TENON_NATIVE", "0")
                .env("TENON_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Xlog:class+load:file=classes.log:none:filecount=0");
    }

    /** Each class, with its source. */
    private Map<String, String> loaded() throws IOException {
        return Files.readAllLines(folder.resolve("classes.log")).stream()
                .map(line -> line.split(" source: ", 2))
                .filter(parts -> parts.length == 2)
                .collect(toMap(parts -> parts[0], parts -> parts[1], (first, again) -> first));
    }

    private static List<Path> filesIn(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
