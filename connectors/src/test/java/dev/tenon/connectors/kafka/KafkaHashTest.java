package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.task.KafkaHash;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.junit.jupiter.api.Test;

class KafkaHashTest {
    @Test
    void itChoosesThePartitionThatKafkasProducerDoes() {
        Stream.of("order-12345678", "-9223372036854775808", "größe 東京 ÿÿÿÿ")
                .flatMap(text -> IntStream.rangeClosed(0, text.length()).mapToObj(end -> text.substring(0, end)))
                .forEach(key -> assertThat(KafkaHash.of(key) % 61)
                        .as(key)
                        .isEqualTo(BuiltInPartitioner.partitionForKey(key.getBytes(UTF_8), 61)));
    }
}
