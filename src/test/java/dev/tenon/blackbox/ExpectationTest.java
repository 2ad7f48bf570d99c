package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A served pipeline that an expectation stops, and that {@code resume} lets go on. */
class ExpectationTest {
    @Test
    void aStoppedPipelineAnswers503UntilItIsResumed(@TempDir Path folder) throws IOException {
        Path pipeline = Files.writeString(folder.resolve("guarded.yaml"), """
                name: guarded
                sources:
                  a:
                    columns: {n: long}
                    expect: [{name: positive, check: n > 0, otherwise: fail}]
                    from: {cloudevents: {type: a}}
                query: SELECT n FROM a
                to: {cloudevents: {type: checked}}
                """);
        try (RedisServer redis = RedisServer.start();
                Sink sink = Sink.start();
                Replica replica = Replica.start(
                        Command.tenon("serve", pipeline, "--redis", redis.url()).env("K_SINK", sink.url()))) {
            Event bad = Event.of("a", "bad", "{\"n\":-1}");
            Event good = Event.of("a", "good", "{\"n\":1}");
            assertThat(replica.awaitReady().post(bad).expectStatus(503).body()).contains("positive");
            replica.post(good).expectStatus(503);
            assertThat(sink.await("guarded", 1))
                    .map(event -> event.headers().get("ce-type"))
                    .containsExactly("dev.tenon.expectation");
            assertThat(replica.status("guarded").path("stopped").asText()).contains("positive");

            assertThat(Command.tenon("resume", pipeline, "--redis", redis.url())
                            .run()
                            .out())
                    .contains("guarded goes on");

            replica.post(bad).expectSuccess();
            replica.post(good).expectSuccess();
            assertThat(sink.await("guarded", 2))
                    .map(event -> event.headers().get("ce-type"))
                    .containsExactlyInAnyOrder("dev.tenon.rejected", "checked");
        }
    }
}
