package dev.tenon.blackbox.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Outcome;
import dev.tenon.blackbox.Running;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Certificate;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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

    /** The broker has no OAuth, so its refusal shows that the client had taken the token and went on to log in. */
    @Test
    void anOauthTokenIsFetchedAndOffered(@TempDir Path folder) throws IOException {
        byte[] reply = "{\"access_token\":\"%s.%s.eA\"}"
                .formatted(base64("{\"alg\":\"none\"}"), base64("{\"sub\":\"tenon\",\"exp\":9999999999}"))
                .getBytes(UTF_8);
        HttpServer issuer = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        issuer.createContext("/token", exchange -> {
            exchange.sendResponseHeaders(200, reply.length);
            exchange.getResponseBody().write(reply);
            exchange.close();
        });
        issuer.start();
        String url = "http://127.0.0.1:" + issuer.getAddress().getPort() + "/token";
        Path pipeline = Files.writeString(folder.resolve("oauth.yaml"), """
                name: oauth
                sources:
                  orders:
                    columns: {id: long}
                    from:
                      kafka:
                        bootstrap: %s
                        topic: in
                        options:
                          security.protocol: SASL_SSL
                          sasl.mechanism: OAUTHBEARER
                          sasl.jaas.config: org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId="tenon" clientSecret="%s";
                          sasl.login.callback.handler.class: org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
                          sasl.oauthbearer.token.endpoint.url: %s
                          ssl.truststore.type: PEM
                          ssl.truststore.location: %s
                query: SELECT id FROM orders
                """.formatted(
                BROKER.guardedBootstrap(), PASSWORD, url, Certificate.shared().pem()));
        try {
            Outcome check = Command.tenon("check", pipeline)
                    .env("TENON_JAVA_OPTS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + url)
                    .run()
                    .expectStatus(1);
            assertThat(check.out())
                    .contains("'OAUTHBEARER' not enabled in the server")
                    .doesNotContain(PASSWORD);
        } finally {
            issuer.stop(0);
        }
    }

    private static String base64(String json) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
    }

    private static Command tenon(String command) {
        return Command.tenon(command, PIPELINE)
                .env("KAFKA", BROKER.guardedBootstrap())
                .env("KAFKA_PASSWORD", PASSWORD)
                .env("CA", Certificate.shared().pem().toString());
    }
}
