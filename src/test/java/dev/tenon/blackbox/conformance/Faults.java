package dev.tenon.blackbox.conformance;

/** How the cases are played. {@code replicas} above 1 and {@code kills} need Redis. */
record Faults(int replicas, boolean redelivery, boolean kills, int shards, long seed) {
    private static final long SEED = Long.getLong("conformance.seed", 1);

    static Faults inMemory() {
        return new Faults(1, true, false, 1, SEED);
    }

    static Faults onDisk() {
        return new Faults(1, true, Boolean.getBoolean("conformance.kills"), 1, SEED);
    }

    static Faults onRedis() {
        return new Faults(
                Integer.getInteger("conformance.replicas", 2), true, Boolean.getBoolean("conformance.kills"), 1, SEED);
    }

    /** Without kills, one replica: a second costs a JVM, and shows nothing of the server. */
    static Faults onOtherServer() {
        boolean kills = Boolean.getBoolean("conformance.kills");
        return new Faults(kills ? 2 : 1, true, kills, 1, SEED);
    }

    static Faults onCluster() {
        return new Faults(2, true, Boolean.getBoolean("conformance.kills"), 4, SEED);
    }
}
