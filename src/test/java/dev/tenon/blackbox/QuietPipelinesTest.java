package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.RedisCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A coordinator with many pipelines, on three masters. */
class QuietPipelinesTest {
    private static final int PIPELINES = 12;
    private static final String PIPELINE = """
            name: %s
            sources:
              a: {columns: {k: long, ts: timestamp}, time: ts, watermark: 0s, from: {cloudevents: {type: %<s.a}}}
              b: {columns: {k: long, ts: timestamp}, time: ts, watermark: 0s, from: {cloudevents: {type: %<s.b}}}
            query: SELECT a.k FROM a LEFT JOIN b ON a.k = b.k AND a.ts = b.ts
            to: {cloudevents: {type: joined}}
            """;

    @TempDir
    Path folder;

    @Test
    void theirTicksRunNoScriptUntilAnotherReplicaCommits() throws IOException {
        try (RedisCluster cluster = RedisCluster.start();
                Sink sink = Sink.start();
                Replica coordinator = Replica.start(serve(cluster, sink));
                Replica join = Replica.start(serve(cluster, sink))) {
            coordinator.awaitReady();
            join.awaitReady();
            for (int number = 0; number < PIPELINES; number++) {
                send(join, "p" + number + ".a", 1);
            }
            coordinator.tick().expectSuccess();
            coordinator.tick().expectSuccess();

            cluster.nodes().forEach(node -> node.cli("CONFIG", "RESETSTAT"));
            coordinator.tick().expectSuccess();
            assertThat(cluster.nodes())
                    .allSatisfy(node -> assertThat(node.cli("INFO", "commandstats"))
                            .contains("cmdstat_hget:")
                            .doesNotContain("cmdstat_eval"));

            cluster.move("p5", cluster.mastersWithout("p5").get(0));
            for (String name : List.of("p0", "p5", "p7")) {
                send(join, name + ".a", 9);
                send(join, name + ".b", 8);
            }
            coordinator.tick().expectSuccess();
            for (String name : List.of("p0", "p5", "p7")) {
                assertThat(join.status(name).required("results").asInt())
                        .as(name)
                        .isOne();
            }
        }
    }

    private static void send(Replica replica, String type, int day) {
        replica.post(Event.of(type, "day-" + day, "{\"k\": 1, \"ts\": \"2020-01-0%dT00:00:00Z\"}".formatted(day)))
                .expectSuccess();
    }

    private Command serve(RedisCluster cluster, Sink sink) throws IOException {
        Command serve = Command.tenon(
                "serve",
                "--tick-every",
                "never",
                "--redis",
                cluster.nodes().get(0).url());
        for (int number = 0; number < PIPELINES; number++) {
            Path file = folder.resolve(number + ".yaml");
            serve = serve.with(Files.exists(file) ? file : Files.writeString(file, PIPELINE.formatted("p" + number)));
        }
        return serve.env("K_SINK", sink.url());
    }
}
