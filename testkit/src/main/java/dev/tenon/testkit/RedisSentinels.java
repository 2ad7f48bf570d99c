package dev.tenon.testkit;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A real master with two replicas, and three sentinels that watch it, as local processes. */
public final class RedisSentinels implements AutoCloseable {
    public static final String MASTER_NAME = "state";

    private final List<RedisServer> servers;
    private final List<RedisServer> sentinels;

    private RedisSentinels() {
        RedisServer master = RedisServer.local();
        servers = List.of(master, master.startReplica(), master.startReplica());
        master.awaitReplicas(2);
        String settings = """
                sentinel monitor %1$s 127.0.0.1 %2$d 2
                sentinel down-after-milliseconds %1$s 3000
                sentinel failover-timeout %1$s 6000
                """.formatted(MASTER_NAME, master.port());
        sentinels =
                Stream.generate(() -> RedisServer.sentinel(settings)).limit(3).toList();
        for (RedisServer sentinel : sentinels) {
            Await.until(
                    "the sentinels know everyone",
                    () -> sentinel.info("master0").endsWith("slaves=2,sentinels=3"));
        }
    }

    public static RedisSentinels start() {
        return new RedisSentinels();
    }

    public String url() {
        return sentinels.stream()
                .map(sentinel -> "127.0.0.1:" + sentinel.port())
                .collect(Collectors.joining(",", "redis+sentinel://", "/" + MASTER_NAME));
    }

    public List<RedisServer> servers() {
        return servers;
    }

    public List<RedisServer> sentinels() {
        return sentinels;
    }

    /** As the last sentinel has it. */
    public RedisServer master() {
        String address = sentinels.get(2).cli("SENTINEL", "GET-MASTER-ADDR-BY-NAME", MASTER_NAME);
        return servers.stream()
                .filter(server -> address.endsWith("\n" + server.port()))
                .findFirst()
                .orElseThrow();
    }

    @Override
    public void close() {
        sentinels.forEach(RedisServer::close);
        servers.forEach(RedisServer::close);
    }
}
