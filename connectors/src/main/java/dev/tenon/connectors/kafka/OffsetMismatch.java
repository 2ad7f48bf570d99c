package dev.tenon.connectors.kafka;

import dev.tenon.engine.connector.ReplayableLog;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/** A reason why a topic cannot be read on from the stored offsets, in words that name the topic. */
record OffsetMismatch(Kind kind, String words) {
    enum Kind {
        MADE_AGAIN,
        /** The log has lost its end, including records that were already read. */
        TRUNCATED,
        /** Records were deleted from the start of the log before they were read. */
        DELETED
    }

    /** Compares a topic's id and offset ranges with the stored offsets, which must have been read before the scan. */
    static Optional<OffsetMismatch> of(
            TopicScan topic, TopicMetadata known, Map<String, Long> offsets, Map<String, Long> facts) {
        if (known.isOfAnother(facts, topic.id())) {
            return Optional.of(new OffsetMismatch(
                    Kind.MADE_AGAIN,
                    "the topic %s is not the one that was read before: it was deleted and made again, or this is another cluster"
                            .formatted(known.topic())));
        }
        int count = topic.held().size();
        if (known.id(facts) == 0
                && offsets.containsKey(TopicEnds.splitName(new TopicPartition(known.topic(), count)))) {
            return Optional.of(new OffsetMismatch(
                    Kind.MADE_AGAIN,
                    "the topic %s has fewer partitions than it had: it was deleted and made again"
                            .formatted(known.topic())));
        }
        OffsetMismatch deleted = null;
        for (Map.Entry<String, ReplayableLog.Held> partition : topic.held().entrySet()) {
            Long read = offsets.get(partition.getKey());
            ReplayableLog.Held held = partition.getValue();
            String place = "partition %d of the topic %s".formatted(held.partition(), known.topic());
            if (read != null && read > held.end()) {
                return Optional.of(new OffsetMismatch(
                        Kind.TRUNCATED,
                        "%s ends at offset %d, but was read up to %d: the topic was made anew, or has lost records"
                                .formatted(place, held.end(), read)));
            } else if (read != null && read < held.first() && deleted == null) {
                deleted = new OffsetMismatch(
                        Kind.DELETED,
                        "%s no longer has the offsets %d to %d, which were deleted before they were read"
                                .formatted(place, read, held.first() - 1));
            }
        }
        return Optional.ofNullable(deleted);
    }
}
