package dev.tenon.engine.task;

import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Keys that choose and count a topic's partitions. Kafka puts a key in the partition {@code hash % partitions}. */
final class PartitionKeys {
    /** With more partitions, posting a mark to each every second would be a significant load. */
    static final int MOST_PARTITIONS = 1000;

    /** The probe's keys, which are enough to identify any partition count up to {@link #MOST_PARTITIONS}. */
    static final List<String> OF_PROBE =
            IntStream.range(0, 16).mapToObj(PartitionKeys::key).toList();

    private static final int LARGEST_FACTOR_TRIED = 10 * MOST_PARTITIONS;

    private PartitionKeys() {}

    /** Derives the partition count, which divides each key's {@code hash - partition}, or is empty if none fits. */
    static OptionalInt count(Map<String, Integer> partitionsByKey) {
        int count = partitionsByKey.entrySet().stream()
                .map(key -> BigInteger.valueOf(KafkaHash.of(key.getKey()) - (long) key.getValue()))
                .reduce(BigInteger.ZERO, BigInteger::gcd)
                .intValue();
        return partitionsByKey.values().stream().allMatch(partition -> partition < count)
                ? OptionalInt.of(count)
                : OptionalInt.empty();
    }

    /**
     * A key for each partition. Its {@code hash / partitions} has no small factor, so it lands elsewhere under any
     * greater number of partitions: a mark that comes back where it was sent shows that none has been added.
     */
    static List<String> forEach(int partitions) {
        String[] keys = new String[partitions];
        for (int i = 0, missing = partitions; missing > 0; i++) {
            int hash = KafkaHash.of(key(i));
            if (keys[hash % partitions] == null && hasNoSmallFactor(hash / partitions)) {
                keys[hash % partitions] = key(i);
                missing--;
            }
        }
        return List.of(keys);
    }

    private static boolean hasNoSmallFactor(int number) {
        return IntStream.rangeClosed(2, LARGEST_FACTOR_TRIED).noneMatch(factor -> number % factor == 0);
    }

    private static String key(int number) {
        return "tenon" + number;
    }
}
