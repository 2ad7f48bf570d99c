package dev.tenon.engine.task;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionKeysTest {
    @Test
    void theProbesKeysTellEveryNumberOfPartitions() {
        IntStream.rangeClosed(1, 5 * PartitionKeys.MOST_PARTITIONS)
                .forEach(count -> assertThat(PartitionKeys.count(PartitionKeys.OF_PROBE.stream()
                                .collect(toMap(key -> key, key -> KafkaHash.of(key) % count))))
                        .hasValue(count));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 10, 64, PartitionKeys.MOST_PARTITIONS})
    void eachKeyLandsInItsPartitionAndElsewhereOnceAnyAreAdded(int count) {
        List<String> keys = PartitionKeys.forEach(count);
        for (int i = 0; i < count; i++) {
            int partition = i;
            int hash = KafkaHash.of(keys.get(partition));
            assertThat(IntStream.rangeClosed(count, 5000).filter(more -> hash % more == partition))
                    .containsExactly(count);
        }
    }
}
