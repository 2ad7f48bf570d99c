package dev.tenon.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.Settings;
import dev.tenon.engine.Sink;
import dev.tenon.engine.StoreEngine;
import dev.tenon.engine.store.Stores;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Source;
import dev.tenon.sql.PipelineFile;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Three real masters, of which the URL names one that does not hold the pipeline. */
class RedisClusterTest {
    private static final List<RedisServer> MASTERS = new ArrayList<>();

    private final List<String> results = new CopyOnWriteArrayList<>();

    @BeforeAll
    static void startCluster() {
        for (int i = 0; i < 3; i++) {
            String bus = String.valueOf(Scratch.port());
            RedisServer master = RedisServer.local("--cluster-enabled", "yes", "--cluster-port", bus);
            MASTERS.add(master);
            master.cli("CLUSTER", "SET-CONFIG-EPOCH", String.valueOf(i + 1));
            master.cli(
                    "CLUSTER",
                    "ADDSLOTSRANGE",
                    String.valueOf(i * 5462),
                    String.valueOf(Math.min(16383, i * 5462 + 5461)));
            MASTERS.get(0).cli("CLUSTER", "MEET", "127.0.0.1", String.valueOf(master.port()), bus);
        }
        for (RedisServer master : MASTERS) {
            Await.until("the cluster is up", () -> master.cli("CLUSTER", "INFO").contains("cluster_state:ok"));
        }
    }

    @AfterAll
    static void stopCluster() {
        MASTERS.forEach(RedisServer::close);
    }

    @Test
    void aPipelineFollowsItsSlotToAnotherMaster() {
        String slot = MASTERS.get(0).cli("CLUSTER", "KEYSLOT", "{moving}");
        int owner = Integer.parseInt(slot) / 5462;
        RedisServer from = MASTERS.get(owner);
        RedisServer to = MASTERS.get((owner + 1) % 3);
        try (RedisStores stores =
                RedisStores.connect(MASTERS.get((owner + 2) % 3).url())) {
            send(engine(stores), "a", "a1");
            assertThat(from.cli("DBSIZE")).isNotEqualTo("0");

            move(slot, from, to);
            Engine cold = engine(stores);
            Await.until("the client has learnt of the move", () -> opens(cold));
            send(cold, "b", "b1");

            assertThat(results).containsExactly("{\"a_id\":\"a1\",\"b_id\":\"b1\"}");
            assertThat(from.cli("DBSIZE")).isEqualTo("0");
            stores.of("moving").erase();
            assertThat(to.cli("DBSIZE")).isEqualTo("0");
        }
    }

    @Test
    void anEvictionPolicyOnAnyMasterIsRefused() {
        RedisServer careless = MASTERS.get(2);
        try (RedisStores stores = RedisStores.connect(MASTERS.get(0).url())) {
            stores.check();
            careless.cli("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
            assertThatThrownBy(stores::check)
                    .hasMessageContaining(":" + careless.port() + " has maxmemory-policy volatile-lru");
        } finally {
            careless.cli("CONFIG", "SET", "maxmemory-policy", "noeviction");
        }
    }

    private static void move(String slot, RedisServer from, RedisServer to) {
        String target = to.cli("CLUSTER", "MYID");
        to.cli("CLUSTER", "SETSLOT", slot, "IMPORTING", from.cli("CLUSTER", "MYID"));
        from.cli("CLUSTER", "SETSLOT", slot, "MIGRATING", target);
        from.cli("CLUSTER", "GETKEYSINSLOT", slot, "1000")
                .lines()
                .forEach(key -> from.cli("MIGRATE", "127.0.0.1", String.valueOf(to.port()), key, "0", "5000"));
        to.cli("CLUSTER", "SETSLOT", slot, "NODE", target);
        MASTERS.forEach(master -> master.cli("CLUSTER", "SETSLOT", slot, "NODE", target));
    }

    private static boolean opens(Engine engine) {
        try {
            engine.open();
            return true;
        } catch (Refusal refusal) {
            assertThat(refusal.reason()).isEqualTo(Refusal.Reason.STATE_UNREACHABLE);
            return false;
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
        return new StoreEngine(pipeline, stores.of("moving"), sink, Clock.SYSTEM, Settings.DEFAULT, Runnable::run);
    }

    private static void send(Engine engine, String source, String id) {
        Source feed = (Source) engine.pipeline().feed(source).orElseThrow();
        engine.ingest(List.of(new Input.StreamRow(feed, new Origin.Event("/test", id), new Object[] {id, 1L}, null)))
                .join();
    }
}
