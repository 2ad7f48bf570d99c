package dev.tenon.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.Clock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.testkit.RedisCluster;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** Three real masters, of which the URL names one that does not hold the pipeline. */
class RedisClusterTest {
    private static final RedisCluster CLUSTER = RedisCluster.start();

    private final List<String> results = new CopyOnWriteArrayList<>();

    @AfterAll
    static void stopCluster() {
        CLUSTER.close();
    }

    @Test
    void aPipelineFollowsItsSlotToAnotherMaster() {
        RedisServer from = CLUSTER.ownerOf("moving");
        RedisServer to = CLUSTER.mastersWithout("moving").get(0);
        try (RedisStores stores =
                RedisStores.connect(CLUSTER.mastersWithout("moving").get(1).url())) {
            send(engine(stores), "a", "a1");
            assertThat(from.cli("DBSIZE")).isNotEqualTo("0");

            CLUSTER.move("moving", to);
            send(engine(stores), "b", "b1");

            assertThat(results).containsExactly("{\"a_id\":\"a1\",\"b_id\":\"b1\"}");
            assertThat(from.cli("DBSIZE")).isEqualTo("0");
            stores.of("moving").erase();
            assertThat(to.cli("DBSIZE")).isEqualTo("0");
        }
    }

    @Test
    void anEvictionPolicyOnAnyMasterIsRefused() {
        RedisServer careless = CLUSTER.nodes().get(2);
        try (RedisStores stores = RedisStores.connect(CLUSTER.nodes().get(0).url())) {
            stores.check();
            careless.cli("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
            assertThatThrownBy(stores::check)
                    .hasMessageContaining(":" + careless.port() + " has maxmemory-policy volatile-lru");
        } finally {
            careless.cli("CONFIG", "SET", "maxmemory-policy", "noeviction");
        }
    }

    @Test
    void ofSeveralHostsOneThatAnswersIsEnoughButItMustBeOfACluster() {
        String gone = ",127.0.0.1:" + Scratch.port();
        try (RedisStores cluster = RedisStores.connect(CLUSTER.nodes().get(0).url() + gone);
                RedisStores lone = RedisStores.connect(RedisServer.shared().url() + gone)) {
            cluster.check();
            assertThat(cluster.of("other").head(0, 0).header()).isNull();
            assertThatThrownBy(lone::check).hasMessageContaining("must be nodes of one cluster");
        }
    }

    private Engine engine(Stores stores) {
        Pipeline pipeline = PipelineFile.parse("moving.yaml", """
                name: moving
                sources:
                  a: {columns: {id: string, k: long}}
                  b: {columns: {id: string, k: long}}
                retention: 1h
                query: SELECT a.id AS a_id, b.id AS b_id FROM a JOIN b ON a.k = b.k
                """, Map.of());
        Sink sink = (sequence, outputs) -> {
            outputs.forEach(output -> results.add(new String(output.json(), UTF_8)));
            return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        };
        return new Engine(pipeline, stores.of("moving"), sink, Clock.SYSTEM, EngineSettings.DEFAULT, Runnable::run);
    }

    private static void send(Engine engine, String source, String id) {
        Source feed = (Source) engine.pipeline().feed(source).orElseThrow();
        engine.ingest(List.of(new Input.StreamRow(feed, new Origin.Event("/test", id), new Object[] {id, 1L}, null)))
                .join();
    }
}
