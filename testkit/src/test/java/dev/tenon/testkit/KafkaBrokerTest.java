package dev.tenon.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class KafkaBrokerTest {
    @Test
    void aRestartKeepsWhatWasCommittedAndNotWhatWasAborted() {
        try (KafkaBroker kafka = KafkaBroker.start("auto.create.topics.enable=false")) {
            kafka.createTopic("names", 1);
            try (var producer = kafka.producer(Map.of("transactional.id", "writer"))) {
                producer.initTransactions();
                producer.beginTransaction();
                var unused = producer.send(new ProducerRecord<>("names", "aborted"));
                producer.flush();
                producer.abortTransaction();
                producer.beginTransaction();
                unused = producer.send(new ProducerRecord<>("names", "Zoë"));
                producer.commitTransaction();
            }
            kafka.restart();
            List<String> read = new ArrayList<>();
            try (var consumer = kafka.consumer(Map.of("isolation.level", "read_committed"))) {
                consumer.assign(List.of(new TopicPartition("names", 0)));
                consumer.seekToBeginning(List.of());
                Await.until("a record is read", () -> {
                    consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.value()));
                    return !read.isEmpty();
                });
            }
            assertThat(read).containsExactly("Zoë");
        }
    }
}
