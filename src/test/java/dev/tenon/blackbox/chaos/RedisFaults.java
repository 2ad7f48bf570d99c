package dev.tenon.blackbox.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisCluster;
import dev.tenon.testkit.RedisSentinels;
import dev.tenon.testkit.RedisServer;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;

/** Redis fails, and keeps what it has acknowledged. */
final class RedisFaults {
    private RedisFaults() {}

    static void outages(Stage stage) {
        RedisServer redis = stage.own(RedisServer.local("--appendonly", "yes", "--appendfsync", "always"));
        stage.startTraffic(stage.serve(redis.url()), stage.serve(redis.url()));
        Form.repeat(() -> {
            redis.kill();
            stage.senders.awaitRefusal("out of reach");
            redis.restart();
            stage.awaitProgress();

            redis.cli("SCRIPT", "FLUSH");
            stage.awaitProgress();

            redis.cli("CONFIG", "SET", "maxmemory", String.valueOf(Long.parseLong(redis.info("used_memory")) / 2));
            stage.senders.awaitRefusal("out of memory");
            Form.endure(Duration.ofSeconds(5));
            redis.cli("CONFIG", "SET", "maxmemory", "0");
            stage.awaitProgress();
        });
        redis.pauseDuring(() -> {
            stage.senders.awaitRefusal("no answer in 10 s");
            Form.endure(Duration.ofSeconds(20));
        });
        stage.awaitProgress();
        stage.expectBatchResult();
    }

    static void cluster(Stage stage) {
        RedisCluster cluster = stage.own(RedisCluster.start()).withReplicas();
        // The one node that the URL names gets the pipeline, and then dies.
        RedisServer named = cluster.mastersWithout(Stage.PIPELINE).get(0);
        startReplicated(stage, named.url());
        Form.repeat(() -> {
            List<RedisServer> others = cluster.mastersWithout(Stage.PIPELINE);
            RedisServer master = others.contains(named) ? named : others.get(0);
            cluster.move(Stage.PIPELINE, master);
            stage.awaitProgress();
            assertThat(master.cli("DBSIZE")).isNotEqualTo("0");

            failOver(stage, master, cluster.nodes());
        });
        stage.expectBatchResult();
    }

    static void sentinel(Stage stage) {
        RedisSentinels redis = stage.own(RedisSentinels.start());
        startReplicated(stage, redis.url());
        Form.repeat(() -> failOver(stage, redis.master(), redis.servers()));

        // Two of three are enough, and this master dies with its replicas listening.
        redis.sentinels().get(0).kill();
        redis.master().kill();
        stage.senders.awaitRefusal("out of reach");
        stage.awaitProgress();
        stage.expectBatchResult();
    }

    private static void startReplicated(Stage stage, String url) {
        stage.startTraffic(stage.serve(url, "--min-replicas", "1"), stage.serve(url, "--min-replicas", "1"));
    }

    /** The master dies with a commit that no replica has, and comes back empty. */
    private static void failOver(Stage stage, RedisServer master, List<RedisServer> all) {
        List<RedisServer> replicas =
                all.stream().filter(server -> follows(server, master)).toList();
        replicas.forEach(RedisServer::cutOff);
        stage.senders.awaitRefusal("0 of the 1 replicas");
        master.kill();
        replicas.forEach(RedisServer::rejoin);
        Await.until("a replica takes over", () -> replicas.stream().anyMatch(replica -> says(replica, "role:master")));
        // Any sooner, it would be a second master with a replica of its own, which --min-replicas 1 cannot tell.
        Await.until(
                "no replica waits for the old master",
                () -> replicas.stream().allMatch(replica -> hasLeft(replica, replicas)));
        master.restart();
        stage.awaitProgress();
        Await.until("the old master follows", () -> replicas.stream().anyMatch(next -> follows(master, next)));
    }

    private static boolean hasLeft(RedisServer replica, List<RedisServer> successors) {
        return says(replica, "role:master") || successors.stream().anyMatch(next -> follows(replica, next));
    }

    private static boolean follows(RedisServer server, RedisServer master) {
        return says(server, "master_port:" + master.port(), "master_link_status:up");
    }

    private static boolean says(RedisServer server, String... lines) {
        try {
            return server.cli("INFO", "replication").lines().toList().containsAll(List.of(lines));
        } catch (UncheckedIOException disconnectedBySentinel) {
            return false;
        }
    }
}
