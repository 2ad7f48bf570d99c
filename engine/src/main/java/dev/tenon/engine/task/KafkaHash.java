package dev.tenon.engine.task;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The number by which Kafka's Java producer chooses a key's partition: 32-bit MurmurHash2, without its sign. The engine
 * has no Kafka client to ask, and stored rows must stay where they are whatever a later client does.
 */
public final class KafkaHash {
    private static final int SEED = 0x9747b28c;
    private static final int MIX = 0x5bd1e995;

    private KafkaHash() {}

    public static int of(String key) {
        byte[] bytes = key.getBytes(UTF_8);
        int hash = SEED ^ bytes.length;
        int at = 0;
        for (; at + Integer.BYTES <= bytes.length; at += Integer.BYTES) {
            int word = littleEndian(bytes, at, at + Integer.BYTES) * MIX;
            hash = (hash * MIX) ^ ((word ^ (word >>> 24)) * MIX);
        }
        if (at < bytes.length) {
            hash = (hash ^ littleEndian(bytes, at, bytes.length)) * MIX;
        }
        hash = (hash ^ (hash >>> 13)) * MIX;
        return (hash ^ (hash >>> 15)) & Integer.MAX_VALUE;
    }

    private static int littleEndian(byte[] bytes, int from, int to) {
        int word = 0;
        for (int at = to - 1; at >= from; at--) {
            word = (word << Byte.SIZE) | Byte.toUnsignedInt(bytes[at]);
        }
        return word;
    }
}
