package dev.tenon.state;

import io.vertx.core.Future;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tracks whether each server may take a commit, and how many replicas must have it, as settings can change. */
final class RedisSafety {
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final String FORGETS =
            "has neither an append-only file nor a replica, so a restart would lose events that were acknowledged; set appendonly to yes, or accept that with --ephemeral (in a URL, ?ephemeral=true)";

    /**
     * What is known about one server.
     *
     * @param replicas how many replicas must have a commit
     * @param problem why it must not be sent commits, with the fix; null if it may be
     */
    record Server(RedisInfo info, int replicas, @Nullable String problem, long askedNanos) {}

    private final Durability wanted;
    private final Map<String, Server> servers = new ConcurrentHashMap<>();

    RedisSafety(Durability wanted) {
        this.wanted = wanted;
    }

    /** Returns a server's status, and refreshes it with {@code info} if it is more than a second old. */
    Future<Server> of(String node, Supplier<Future<String>> info) {
        Server known = servers.get(node);
        return known != null && System.nanoTime() - known.askedNanos() < FRESH_NANOS
                ? Future.succeededFuture(known)
                : info.get().map(text -> update(node, text));
    }

    Server update(String node, String text) {
        RedisInfo info = RedisInfo.parse(text);
        return servers.compute(node, (unused, before) -> {
            // A master that has lost its replicas may be about to be replaced by one of them.
            boolean hadReplica = before != null
                    && before.replicas() > 0
                    && before.info().runId().equals(info.runId())
                    && info.isMaster();
            int replicas = wanted.minReplicas().orElse(info.hasReplica() || hadReplica ? 1 : 0);
            boolean keeps = wanted.isEphemeral()
                    || !info.isMaster()
                    || info.writesToDisk()
                    || info.hasReplica()
                    || replicas > 0;
            String eviction = info.evictionProblem();
            return new Server(info, replicas, eviction != null || keeps ? eviction : FORGETS, System.nanoTime());
        });
    }

    /** Expires a server's cached status, since another server may answer at this address next time. */
    void invalidate(String node) {
        servers.computeIfPresent(
                node,
                (unused, known) ->
                        new Server(known.info(), known.replicas(), known.problem(), System.nanoTime() - FRESH_NANOS));
    }

    /** Whether commits wait for replicas, going by the servers' last known status. */
    boolean waitsForReplicas() {
        return wanted.minReplicas().orElse(0) > 0
                || servers.values().stream().anyMatch(server -> server.replicas() > 0);
    }

    /** Estimates the memory of the masters that these shards can use, or {@link Long#MAX_VALUE} for no limit. */
    long memoryFor(int shards) {
        long least = Long.MAX_VALUE;
        int masters = 0;
        for (Server server : servers.values()) {
            if (server.info().isMaster() && server.info().maxMemory() > 0) {
                least = Math.min(least, server.info().maxMemory());
                masters = server.info().isInCluster() ? masters + 1 : 1;
            }
        }
        return masters == 0 ? Long.MAX_VALUE : least * Math.min(masters, shards);
    }
}
