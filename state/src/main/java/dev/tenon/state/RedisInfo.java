package dev.tenon.state;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a server's {@code INFO} says about how it keeps its data.
 *
 * @param runId changes when the server restarts, or another takes over its address
 * @param maxMemory zero for no limit
 */
record RedisInfo(
        String runId,
        boolean isKvrocks,
        boolean isInCluster,
        boolean isMaster,
        boolean writesToDisk,
        boolean hasReplica,
        String evictionPolicy,
        long maxMemory) {
    private static final String NO_EVICTION = "noeviction";

    static RedisInfo parse(String text) {
        Map<String, String> fields = new HashMap<>();
        text.lines()
                .map(line -> line.split(":", 2))
                .filter(parts -> parts.length == 2)
                .forEach(parts -> fields.put(parts[0], parts[1].strip()));
        boolean isKvrocks = fields.containsKey("kvrocks_version");
        return new RedisInfo(
                fields.getOrDefault("run_id", ""),
                isKvrocks,
                "1".equals(fields.get("cluster_enabled")),
                !"slave".equals(fields.get("role")),
                isKvrocks || "1".equals(fields.get("aof_enabled")),
                fields.entrySet().stream()
                        .anyMatch(field -> field.getKey().matches("slave\\d+") && canTakeOver(field.getValue())),
                fields.getOrDefault("maxmemory_policy", NO_EVICTION),
                Long.parseLong(fields.getOrDefault("maxmemory", "0")));
    }

    /** Whether a listed replica could be promoted, unlike a backup tool, which has no port, or one still syncing. */
    private static boolean canTakeOver(String replica) {
        return !replica.contains("port=0,") && !replica.matches(".*state=(?!online).*");
    }

    /** How the server could drop rows while it runs, with the fix; null if it cannot. */
    @Nullable
    String evictionProblem() {
        return evictionPolicy.equals(NO_EVICTION)
                ? null
                : "has maxmemory-policy " + evictionPolicy
                        + ", which can drop buffered rows; set maxmemory-policy to noeviction";
    }
}
