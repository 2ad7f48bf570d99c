package dev.tenon.blackbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What someone who sends events, reads the status or the log, or has a copy of Redis, can and cannot reach. */
class StrangersTest {
    private static final String PASSWORD = "Hunter2Pw";
    private static final String JOIN = """
            name: %s
            sources:
              a: {columns: {k: string}, from: {cloudevents: {type: %<s.a}}}
              b: {columns: {k: string}, from: {cloudevents: {type: %<s.b}}}
            retention: 1h
            query: SELECT a.k FROM a JOIN b ON a.k = b.k
            to: {cloudevents: {type: joined}}
            """;

    /** Its servers are all away, which is when addresses get into messages. */
    private static final String GUARDED = """
            name: guarded
            sources:
              a:
                columns: {k: long}
                from:
                  kafka:
                    bootstrap: "127.0.0.1:${AWAY}"
                    topic: a
                    schema-registry: "http://ann:${PW}@127.0.0.1:${AWAY}"
                    options:
                      security.protocol: SASL_PLAINTEXT
                      sasl.mechanism: PLAIN
                      sasl.jaas.config: org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password="Hunter2Pw";
            tables:
              t: {columns: {k: long}, key: [k], from: {postgres: {url: "postgresql://ann:Hunter2Pw@127.0.0.1:${AWAY}/shop", table: t}}}
            query: SELECT a.k FROM a JOIN t ON t.k = a.k
            """;

    @TempDir
    Path folder;

    @Test
    void noEventReachesAnotherPipelineAndNoPasswordGetsOut() throws IOException {
        try (RedisServer redis = RedisServer.local(
                        "--rdbcompression", "no", "--user", "ann", "on", ">" + PASSWORD, "~*", "+@all");
                Sink sink = Sink.start();
                Replica replica = Replica.start(
                        Command.tenon("serve", write("one", JOIN), write("one-b", JOIN), write("guarded", GUARDED))
                                .env("TENON_REDIS", withLogin(redis.url()))
                                .env("K_SINK", withLogin(sink.url()))
                                .env("TENON_DEBUG", "1")
                                .env("AWAY", Integer.toString(Scratch.port()))
                                .env("PW", PASSWORD))) {
            replica.awaitReady();
            // The port opens a moment before that is said.
            Await.until(
                    "it says that it listens on loopback alone",
                    () -> replica.process().err().contains("http://127.0.0.1:" + replica.port()));

            List<String> keys = List.of("k", "tenon:{one-b}:head", "}:rows:1", "../one-b", "*");
            for (String key : keys) {
                String row = Json.object().put("k", key).toString();
                replica.post(new Event("one.a", "tenon:{one-b}:", key, row)).expectSuccess();
                replica.post(new Event("one-b.b", "tenon:{one-b}:", key, row)).expectSuccess();
            }
            for (String name : List.of("one", "one-b")) {
                assertThat(replica.status(name).requiredAt("/state/rows").asInt())
                        .isEqualTo(keys.size());
                assertThat(replica.status(name).required("results").asInt()).isZero();
            }
            assertThat(redis.cli("KEYS", "*").lines())
                    .allMatch(key -> key.matches("tenon:\\{(one|one-b|guarded)}:[a-z]+(:\\d+)*"));

            sink.answer(500);
            replica.post(Event.of("one.b", "partner", "{\"k\":\"k\"}")).expectSuccess();
            String tick = replica.tick().expectStatus(503).body();
            Await.until(
                    "both servers are reported",
                    () -> replica.process().err().matches("(?s)(?=.*postgresql://)(?=.*from Kafka).*"));
            assertThat(replica.process().err()).doesNotContain("AdminClient");
            redis.cli("SAVE");
            Path copy =
                    Path.of(redis.cli("CONFIG", "GET", "dir").lines().toList().get(1), "dump.rdb");
            assertThat(Files.readString(copy, ISO_8859_1))
                    .contains("tenon:{guarded}:definition")
                    .doesNotContain(PASSWORD);
            assertThat(List.of(
                            tick,
                            replica.get("/pipelines").body(),
                            replica.get("/q/health").body(),
                            replica.get("/q/metrics").body(),
                            replica.process().err()))
                    .noneMatch(text -> text.contains(PASSWORD));
        }
    }

    private static String withLogin(String url) {
        return url.replace("://", "://ann:" + PASSWORD + "@");
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name + ".yaml"), text.formatted(name));
    }
}
