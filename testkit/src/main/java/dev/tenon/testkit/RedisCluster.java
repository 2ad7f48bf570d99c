package dev.tenon.testkit;

import java.util.ArrayList;
import java.util.List;

/** A real Redis Cluster of three masters, as local processes. */
public final class RedisCluster implements AutoCloseable {
    private static final int MASTERS = 3;
    private static final int SLOTS = 16_384;

    private final List<RedisServer> nodes = new ArrayList<>();

    private RedisCluster() {}

    public static RedisCluster start() {
        RedisCluster cluster = new RedisCluster();
        for (int i = 0; i < MASTERS; i++) {
            RedisServer master = node();
            master.cli("CLUSTER", "SET-CONFIG-EPOCH", String.valueOf(i + 1));
            master.cli(
                    "CLUSTER",
                    "ADDSLOTSRANGE",
                    String.valueOf(i * SLOTS / MASTERS),
                    String.valueOf((i + 1) * SLOTS / MASTERS - 1));
            cluster.admit(master);
        }
        cluster.awaitAgreement();
        return cluster;
    }

    /** The first three were masters at the start. */
    public List<RedisServer> nodes() {
        return List.copyOf(nodes);
    }

    /** Gives each master a replica. */
    public RedisCluster withReplicas() {
        List<RedisServer> masters = nodes();
        masters.forEach(master -> admit(node()));
        awaitAgreement();
        for (int i = 0; i < MASTERS; i++) {
            nodes.get(MASTERS + i).cli("CLUSTER", "REPLICATE", idOf(masters.get(i)));
        }
        masters.forEach(master -> master.awaitReplicas(1));
        return this;
    }

    /** The master of the keys with this hash tag. */
    public RedisServer ownerOf(String tag) {
        int slot = Integer.parseInt(slotOf(tag));
        return nodes.stream()
                .filter(node -> owns(node, slot))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("no node has slot " + slot));
    }

    /** The masters that do not have the keys with this hash tag. */
    public List<RedisServer> mastersWithout(String tag) {
        RedisServer owner = ownerOf(tag);
        return nodes.stream()
                .filter(node -> !node.equals(owner) && node.info("role").equals("master"))
                .toList();
    }

    /** Moves the slot of a hash tag key by key, as {@code redis-cli --cluster reshard} does. */
    public void move(String tag, RedisServer to) {
        String slot = slotOf(tag);
        RedisServer from = ownerOf(tag);
        List<RedisServer> others = mastersWithout(tag);
        to.cli("CLUSTER", "SETSLOT", slot, "IMPORTING", idOf(from));
        from.cli("CLUSTER", "SETSLOT", slot, "MIGRATING", idOf(to));
        while (!from.cli("CLUSTER", "COUNTKEYSINSLOT", slot).equals("0")) {
            String key = from.cli("CLUSTER", "GETKEYSINSLOT", slot, "1");
            from.cli("MIGRATE", "127.0.0.1", String.valueOf(to.port()), key, "0", "60000");
        }
        to.cli("CLUSTER", "SETSLOT", slot, "NODE", idOf(to));
        from.cli("CLUSTER", "SETSLOT", slot, "NODE", idOf(to));
        others.forEach(master -> master.cli("CLUSTER", "SETSLOT", slot, "NODE", idOf(to)));
    }

    @Override
    public void close() {
        nodes.forEach(RedisServer::close);
    }

    private static RedisServer node() {
        return RedisServer.local(
                "--cluster-enabled", "yes",
                "--cluster-port", String.valueOf(Scratch.port()),
                "--cluster-node-timeout", "3000",
                "--cluster-replica-validity-factor", "0",
                "--cluster-allow-replica-migration", "no");
    }

    private void admit(RedisServer node) {
        String bus = node.cli("CONFIG", "GET", "cluster-port").lines().toList().get(1);
        nodes.forEach(known -> known.cli("CLUSTER", "MEET", "127.0.0.1", String.valueOf(node.port()), bus));
        nodes.add(node);
    }

    private void awaitAgreement() {
        List<String> ids = nodes.stream().map(RedisCluster::idOf).toList();
        for (RedisServer node : nodes) {
            Await.until(
                    "the cluster is up",
                    () -> node.cli("CLUSTER", "INFO").contains("cluster_state:ok")
                            && ids.stream().allMatch(node.cli("CLUSTER", "NODES")::contains));
        }
    }

    private String slotOf(String tag) {
        return nodes.get(0).cli("CLUSTER", "KEYSLOT", "{" + tag + "}");
    }

    private static boolean owns(RedisServer node, int slot) {
        return node.cli("CLUSTER", "NODES")
                .lines()
                .filter(line -> line.contains("myself"))
                .flatMap(line -> List.of(line.split(" ")).stream().skip(8))
                .filter(range -> range.matches("\\d+(-\\d+)?"))
                .map(range -> range.split("-", 2))
                .anyMatch(ends -> Integer.parseInt(ends[0]) <= slot && slot <= Integer.parseInt(ends[ends.length - 1]));
    }

    private static String idOf(RedisServer node) {
        return node.cli("CLUSTER", "MYID");
    }
}
