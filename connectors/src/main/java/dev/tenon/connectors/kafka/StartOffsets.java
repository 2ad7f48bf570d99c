package dev.tenon.connectors.kafka;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Status;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.common.TopicPartition;

/** Records in the state what is not a record: where each partition starts, and when a table's load begins and ends. */
final class StartOffsets {
    private final Engine engine;
    private final ClusterAdmin brokers;
    private final Map<TopicFeed, TopicWatch> watches = new LinkedHashMap<>();

    StartOffsets(Engine engine, ClusterAdmin brokers, List<TopicFeed> topics, WaitWarnings waitWarnings) {
        this.engine = engine;
        this.brokers = brokers;
        topics.forEach(topic -> watches.put(topic, new TopicWatch(engine, brokers, topic, waitWarnings)));
    }

    /** A group is written only after the state, so offsets there and none here mean that the state is gone. */
    void checkNotLost(Subscription subscription) {
        if (hasReadNothing() && brokers.hasMirror(subscription.group()) && hasReadNothing()) {
            throw new KafkaError(
                    "the state of %s is lost: its consumer group %s at %s has offsets, but the state has none, so reading on would repeat or miss results\n  check that this is the right Redis or state folder\n  for a trial beside a pipeline that runs elsewhere, add --ephemeral and name no Redis\n  or, to start afresh: tenon drop PIPELINE_FILE --yes"
                            .formatted(engine.pipeline().name(), subscription.group(), subscription.cluster()),
                    false);
        }
    }

    /** A table has no offsets for a moment when a load begins. */
    private boolean hasReadNothing() {
        Status status = engine.status();
        return watches.keySet().stream()
                .map(topic -> status.feed(topic.feed()))
                .allMatch(stored -> stored.offsets().isEmpty()
                        && (stored.table() == null || stored.table().loadId() == 0));
    }

    void keepUp() {
        keepUp(engine.status());
    }

    /** Returns the status, with that done. */
    Status keepUp(Status given) {
        Status status = given;
        for (TopicWatch watch : watches.values()) {
            status = watch.keepUp(status);
        }
        return status;
    }

    /** A consumer ignores a leader whose epoch is below one that it has seen, and would wait for ever. */
    boolean needsNewConsumer() {
        boolean needs = false;
        for (TopicWatch watch : watches.values()) {
            needs |= watch.epochWentBack();
        }
        return needs;
    }

    /** For a partition whose broker does not have the offset that was asked for. */
    void suspect(TopicPartition partition) {
        watches.forEach((topic, watch) -> {
            if (topic.from().topic().equals(partition.topic())) {
                watch.suspect();
            }
        });
    }

    /** Whether what these cursors have fetched may be committed; false if a table has begun a new load instead. */
    boolean mayCommit(Status status, List<PartitionSplit> partitionSplits) {
        for (PartitionSplit partitionSplit : partitionSplits) {
            OptionalLong found = partitionSplit.holeFoundMicros();
            if (found.isPresent()
                    && !requireNonNull(watches.get(partitionSplit.topic())).mayPassHole(status, found.getAsLong())) {
                return false;
            }
        }
        return true;
    }
}
