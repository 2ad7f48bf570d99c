package dev.tenon.connectors.kafka;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.connector.ReplayableLog;
import dev.tenon.state.header.LastRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Compares a topic with the {@link LastRecord} of each partition. Any method may throw {@link KafkaError}. */
record LastRecords(TopicScan topic) {
    private static final Duration TIME_LIMIT = Duration.ofSeconds(10);

    static LastRecord of(ConsumerRecord<?, ?> record) {
        OptionalInt epoch = record.leaderEpoch().map(OptionalInt::of).orElse(OptionalInt.empty());
        return new LastRecord(record.offset(), record.offset() + 1, epoch, record.timestamp());
    }

    /** Finds the record just before each split's offset, if one is near, where no last record is stored. */
    Map<String, LastRecord> before(Map<String, Long> offsets) {
        Map<String, LastRecord> found = new TreeMap<>();
        topic.read(
                (split, held) -> offsets.getOrDefault(split, 0L) - ReplayableLog.FIRST_FEW,
                (split, held) -> offsets.getOrDefault(split, 0L),
                record -> found.put(splitOf(record), of(record).readTo(offsets.getOrDefault(splitOf(record), 0L))));
        return found;
    }

    /** Returns a mismatch if some partition no longer holds the last record that was read from it. */
    Optional<OffsetMismatch> mismatch(Map<String, LastRecord> stored) {
        Map<String, LastRecord> unproven = new TreeMap<>(stored);
        unproven.keySet().retainAll(topic.held().keySet());
        Map<String, LastRecord> replaced = new TreeMap<>();
        topic.read(
                (split, held) -> lastOf(stored, split).map(LastRecord::offset).orElse(0L),
                (split, held) ->
                        lastOf(stored, split).map(LastRecord::nextOffset).orElse(0L),
                record -> lastOf(stored, splitOf(record)).ifPresent(last -> {
                    unproven.remove(splitOf(record));
                    if (!isSame(last, of(record))) {
                        replaced.put(splitOf(record), last);
                    }
                }));
        unproven.values().removeIf(last -> last.leaderEpoch().isEmpty());
        if (replaced.isEmpty() && !unproven.isEmpty()) {
            topic.withConsumer(consumer -> unproven.forEach((split, last) -> {
                if (!hasEpochUpTo(consumer, split, last)) {
                    replaced.put(split, last);
                }
            }));
        }
        return replaced.entrySet().stream()
                .findFirst()
                .map(first -> new OffsetMismatch(
                        OffsetMismatch.Kind.TRUNCATED,
                        "partition %d of the topic %s has other records than those that were read up to offset %d: its log was truncated, by an unclean leader election or a restore, and has grown again"
                                .formatted(
                                        partitionOf(first.getKey()).partition(),
                                        topic.from().topic(),
                                        first.getValue().nextOffset())));
    }

    private static boolean isSame(LastRecord read, LastRecord found) {
        return read.offset() == found.offset()
                && read.timestampMillis() == found.timestampMillis()
                && (read.leaderEpoch().isEmpty()
                        || found.leaderEpoch().isEmpty()
                        || read.leaderEpoch().equals(found.leaderEpoch()));
    }

    /** Checks by leader epoch that the log was not truncated before a record, even one that has since been removed. */
    private boolean hasEpochUpTo(Consumer<byte[], byte[]> consumer, String split, LastRecord last) {
        int epoch = last.leaderEpoch().orElseThrow();
        TopicPartition partition = partitionOf(split);
        Integer current = topic.leaderEpochs().get(partition);
        if (current == null || current <= epoch) {
            return current == null || current == epoch;
        }
        consumer.assign(List.of(partition));
        // The client checks a position only if it knows the partition's leader.
        consumer.endOffsets(List.of(partition), TIME_LIMIT);
        consumer.seek(partition, new OffsetAndMetadata(last.offset() + 1, Optional.of(epoch), ""));
        try {
            consumer.position(partition, TIME_LIMIT);
            return true;
        } catch (LogTruncationException truncated) {
            return !truncated.divergentOffsets().containsKey(partition);
        }
    }

    private TopicPartition partitionOf(String split) {
        return new TopicPartition(
                topic.from().topic(), requireNonNull(topic.held().get(split)).partition());
    }

    private static Optional<LastRecord> lastOf(Map<String, LastRecord> stored, String split) {
        return Optional.ofNullable(stored.get(split));
    }

    private static String splitOf(ConsumerRecord<?, ?> record) {
        return TopicEnds.splitName(new TopicPartition(record.topic(), record.partition()));
    }
}
