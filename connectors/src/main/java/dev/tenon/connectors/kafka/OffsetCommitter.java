package dev.tenon.connectors.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Copies committed offsets to the consumer group, for tools that show lag. Nothing is ever resumed from them. */
final class OffsetCommitter {
    /** The metadata on offsets whose state is shared. Finding it without that state means that the state is lost. */
    static final String MARK = "tenon";

    private final Consumer<byte[], byte[]> consumer;
    private final String mark;
    private Map<TopicPartition, OffsetAndMetadata> sent = Map.of();

    OffsetCommitter(Consumer<byte[], byte[]> consumer, boolean shared) {
        this.consumer = consumer;
        this.mark = shared ? MARK : "";
    }

    void update(List<PartitionSplit> splits) {
        Map<TopicPartition, OffsetAndMetadata> offsets = offsetsOf(splits);
        if (!offsets.equals(sent)) {
            sent = offsets;
            consumer.commitAsync(offsets, (unused, failure) -> {
                if (failure != null) {
                    sent = Map.of();
                }
            });
        }
    }

    void finish(List<PartitionSplit> splits) {
        try {
            consumer.commitSync(offsetsOf(splits), Clients.CLOSE_LIMIT);
        } catch (KafkaException notNow) {
            // The next reader of these partitions brings the group up to date.
        }
    }

    private Map<TopicPartition, OffsetAndMetadata> offsetsOf(List<PartitionSplit> splits) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (PartitionSplit split : splits) {
            offsets.merge(
                    split.partition(),
                    new OffsetAndMetadata(split.committed(), mark),
                    (one, other) -> one.offset() <= other.offset() ? one : other);
        }
        return offsets;
    }
}
