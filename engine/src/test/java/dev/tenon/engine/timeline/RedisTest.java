package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Sink;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.Backend;
import dev.tenon.state.Clock;
import dev.tenon.state.ManualClock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Refusal;
import dev.tenon.testkit.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What only a real Redis can do to a pipeline. */
class RedisTest {
    private static Timeline timeline(RedisStores stores, String file) {
        ManualClock clock = new ManualClock();
        return new Timeline("p", Backend.onClock(stores.of("p"), clock), clock, file);
    }

    @Test
    void flushedScriptsAreLoadedAgain() {
        Timeline.on(Backend.REDIS, file(LEFT_JOIN))
                .send(row("a1", 0))
                .then(() -> RedisServer.shared().cli("SCRIPT", "FLUSH"))
                .send(row("b1", 0))
                .expect("a1 b1");
    }

    @Test
    void onlyBufferedRowsHaveATtlWhichTicksRenewAndNoneIsLeftAtTheEnd() {
        RedisServer redis = RedisServer.shared();
        Timeline timeline = Timeline.on(Backend.REDIS, file(LEFT_JOIN, "abandon-after: 1h"))
                .send(row("a1", 0).onLine(0));
        String prefix = "tenon:{" + timeline.name + "}:";
        LongSupplier secondsLeft = () -> Long.parseLong(redis.cli("TTL", prefix + "rows:1"))
                + Instant.now().getEpochSecond()
                - timeline.clock.nowMicros() / ManualClock.SECOND;
        assertThat(secondsLeft.getAsLong()).isBetween(3610L, 3800L);
        timeline.after(3000).tick();
        assertThat(secondsLeft.getAsLong()).isBetween(3610L, 3800L);
        assertThat(redis.cli("TTL", prefix + "head")).isEqualTo("-1");
        timeline.send(end("a"), end("b")).tick().expect("a1 NULL");
        assertThat(redis.cli("KEYS", prefix + "*").lines())
                .containsExactlyInAnyOrder(
                        prefix + "head", prefix + "definition", prefix + "keys:0:0", prefix + "trend:0");
    }

    @Test
    void aRestartedRedisIsReachedAgainAndItsDownTimeIsNotIdleness() {
        try (RedisServer redis = RedisServer.start("--appendonly", "yes", "--appendfsync", "always");
                RedisStores stores = RedisStores.connect(redis.url())) {
            timeline(stores, idleAfter("5s", file(LEFT_JOIN)))
                    .send(row("a1", 0))
                    .tick()
                    .then(redis::kill)
                    .after(60)
                    .expectRefusal(
                            it -> it.send(row("b1", 0)), Refusal.Reason.STATE_UNREACHABLE, "127.0.0.1:" + redis.port())
                    .then(redis::restart)
                    .tick()
                    .expectNothing()
                    .send(row("b1", 0))
                    .expect("a1 b1");
        }
    }

    @Test
    void anEvictionPolicyIsRefusedWithTheSettingToChange() {
        try (RedisServer redis = RedisServer.start("--maxmemory-policy", "allkeys-lru");
                RedisStores stores = RedisStores.connect(redis.url())) {
            assertThatThrownBy(stores::check)
                    .hasMessageContainingAll("allkeys-lru", "set maxmemory-policy to noeviction");
            redis.cli("CONFIG", "SET", "maxmemory-policy", "noeviction");
            stores.check();
        }
    }

    @Test
    void aFullRedisStillLetsTheWatermarkMoveAndTheRetryCountsOnce() {
        try (RedisServer redis = RedisServer.start();
                RedisStores stores = RedisStores.connect(redis.url())) {
            timeline(stores, file(LEFT_JOIN))
                    .send(row("a1", 0), row("a2", 20))
                    .then(() -> redis.cli("CONFIG", "SET", "maxmemory", "1"))
                    .expectRefusal(it -> it.send(row("a3", 20)), Refusal.Reason.STATE_FULL, "maxmemory")
                    .send(row("b1", 20))
                    .tick()
                    .expect("a2 b1", "a1 NULL")
                    .then(() -> redis.cli("CONFIG", "SET", "maxmemory", "0"))
                    .send(row("a3", 20))
                    .expect("a3 b1")
                    .expectCounts("a", 3, 0, 0, 0);
        }
    }

    @Test
    void aSourceThatAFullRedisRefusesIsNotIdle() {
        try (RedisServer redis = RedisServer.start();
                RedisStores stores = RedisStores.connect(redis.url())) {
            timeline(stores, idleAfter("5s", file(LEFT_JOIN)))
                    .send(row("a1", 0), row("b0", 1).key(2L))
                    .then(() -> redis.cli("CONFIG", "SET", "maxmemory", "1"))
                    .expectRefusal(it -> it.send(row("b1", 2)), Refusal.Reason.STATE_FULL, "maxmemory")
                    .after(20)
                    .tick()
                    .expectWatermark(1)
                    .then(() -> redis.cli("CONFIG", "SET", "maxmemory", "0"))
                    .send(row("b1", 2))
                    .expect("a1 b1");
        }
    }

    @Test
    void aBurstOnTwoReplicasWithRacingTicksJoinsEachPairOnce() throws InterruptedException {
        String name = Backend.freshName();
        Pipeline pipeline = PipelineFile.parse(
                "test.yaml",
                "name: " + name + "\n" + file(LEFT_JOIN).replace("watermark: 0s", "watermark: 1h"),
                Map.of());
        Set<String> results = ConcurrentHashMap.newKeySet();
        Sink sink = (sequence, outputs) -> {
            outputs.forEach(output -> results.add(Timeline.describe(output)));
            return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        };
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Engine> replicas = Stream.<Engine>generate(() -> new Engine(
                        pipeline,
                        Backend.REDIS.stores(Clock.SYSTEM).of(name),
                        sink,
                        Clock.SYSTEM,
                        EngineSettings.DEFAULT,
                        threads))
                .limit(2)
                .toList();
        List<CompletableFuture<Void>> replies = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            for (Engine replica : replicas) {
                replies.add(replica.submit(List.of(row("a" + i, i).key((long) i).to(pipeline))));
                replies.add(replica.submit(List.of(row("b" + i, i).key((long) i).to(pipeline))));
                if (i % 50 == 0) {
                    replies.add(CompletableFuture.runAsync(() -> replica.tick(Duration.ofMinutes(1)), threads));
                }
            }
        }
        replies.forEach(CompletableFuture::join);
        replicas.get(0).tick(Duration.ofMinutes(1));
        threads.shutdown();
        assertThat(threads.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
        assertThat(results)
                .isEqualTo(IntStream.range(0, 500)
                        .mapToObj(i -> "a" + i + " b" + i)
                        .collect(Collectors.toSet()));
        assertThat(replicas.get(1).status().results()).isEqualTo(500);
        assertThat(replicas.get(1).status().sources().values())
                .allMatch(source -> source.accepted() == 500 && source.duplicate() == 500);
    }
}
