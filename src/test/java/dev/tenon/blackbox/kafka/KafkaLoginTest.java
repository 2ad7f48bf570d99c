package dev.tenon.blackbox.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Outcome;
import dev.tenon.blackbox.Running;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A broker that asks for TLS and a login. The source logs in with SCRAM, and the sink with PLAIN. */
class KafkaLoginTest {
    private static final String PASSWORD = "hunter2";
    private static final KafkaBroker BROKER = KafkaBroker.withLogin(Certificate.shared(), "tenon", PASSWORD);
    private static final Path PIPELINE = Scratch.folder("login").resolve("login.yaml");

    @BeforeAll
    static void writePipeline() throws IOException {
        BROKER.createTopic("in", 1);
        BROKER.createTopic("out", 1);
        Files.writeString(PIPELINE, """
                name: login
                sources:
                  orders:
                    columns: {id: long}
                    from:
                      kafka:
                        bootstrap: ${KAFKA}
                        topic: in
                        options:
                          security.protocol: SASL_SSL
                          sasl.mechanism: SCRAM-SHA-512
                          sasl.jaas.config: org.apache.kafka.common.security.scram.ScramLoginModule required username="tenon" password="${KAFKA_PASSWORD}";
                          ssl.truststore.type: PEM
                          ssl.truststore.location: ${CA}
                query: SELECT id FROM orders
                to:
                  kafka:
                    bootstrap: ${KAFKA}
                    topic: out
                    options:
                      security.protocol: SASL_SSL
                      sasl.mechanism: PLAIN
                      sasl.jaas.config: org.apache.kafka.common.security.plain.PlainLoginModule required username="tenon" password="${KAFKA_PASSWORD}";
                      ssl.truststore.type: PEM
                      ssl.truststore.location: ${CA}
                """);
    }

    @AfterAll
    static void stop() {
        BROKER.close();
    }

    @Test
    void recordsAreReadAndWritten() {
        try (var producer = BROKER.producer(Map.of())) {
            var unused = producer.send(new ProducerRecord<>("in", "{\"id\":7}"));
        }
        try (Running run = tenon("run").start()) {
            Await.until(
                    "the result is written",
                    () -> !run.isAlive() || !BROKER.read("out").isEmpty());
            assertThat(BROKER.read("out"))
                    .as(run.err())
                    .extracting(ConsumerRecord::value)
                    .containsExactly("{\"id\":7}");
            assertThat(run.terminate().err()).doesNotContain(PASSWORD);
        }
    }

    @Test
    void aWrongPasswordEndsTheRunAndIsNotShown() {
        Outcome run = tenon("run").env("KAFKA_PASSWORD", PASSWORD + "x").run().expectStatus(1);
        assertThat(run.err()).containsIgnoringCase("authentication failed").doesNotContain(PASSWORD);
    }

    @Test
    void aCertificateForAnotherHostIsRefused() {
        Outcome check = tenon("check")
                .env("KAFKA", BROKER.guardedBootstrap().replace("127.0.0.1", "localhost"))
                .run()
                .expectStatus(1);
        assertThat(check.out()).contains("FAILED  orders", "ssl.truststore").doesNotContain(PASSWORD);
    }

    private static Command tenon(String command) {
        return Command.tenon(command, PIPELINE)
                .env("KAFKA", BROKER.guardedBootstrap())
                .env("KAFKA_PASSWORD", PASSWORD)
                .env("CA", Certificate.shared().pem().toString());
    }
}
