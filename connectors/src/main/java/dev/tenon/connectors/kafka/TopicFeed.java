package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One feed's topic, and the feed's progress through it, whichever replicas read it. */
final class TopicFeed {
    /** How long a partition must be idle before it stops holding the watermark, if its source sets no {@code idle}. */
    private static final Duration QUIET_AFTER = Duration.ofMinutes(1);

    private final Feed feed;
    private final KafkaFrom from;
    private final ClusterAdmin brokers;
    private final TopicEnds ends;
    private final RecordParser records;

    private final TopicMetadata facts;
    private final boolean timed;
    private final Map<TopicPartition, String> splitNames = new ConcurrentHashMap<>();

    /** {@code timed} says whether the feed is part of the pipeline's watermark. */
    TopicFeed(Subscription.Topic topic, ClusterAdmin brokers, boolean timed) {
        this.feed = topic.feed();
        this.from = topic.from();
        this.brokers = brokers;
        Duration idle = Objects.requireNonNullElse(feed.idle(), QUIET_AFTER);
        this.ends = new TopicEnds(brokers, from.topic(), timed && feed instanceof Source ? idle : Duration.ZERO);
        this.records = new RecordParser(feed, new RegistryDeserializer(from.registry()));
        this.facts = new TopicMetadata(feed, from.topic());
        this.timed = timed;
    }

    Feed feed() {
        return feed;
    }

    KafkaFrom from() {
        return from;
    }

    TopicEnds ends() {
        return ends;
    }

    RecordParser records() {
        return records;
    }

    TopicMetadata facts() {
        return facts;
    }

    Split split(Status status, TopicPartition partition) {
        return TopicAudit.split(splitName(partition), status.feed(feed));
    }

    private String splitName(TopicPartition partition) {
        return splitNames.computeIfAbsent(partition, TopicEnds::splitName);
    }

    /** Returns the partition's offset in the state, or null until its start offset has been stored. */
    @Nullable
    Long committed(Status status, TopicPartition partition) {
        return status.feed(feed).offsets().get(splitName(partition));
    }

    /** The event time to which a partition holds the watermark while it has unread records. */
    long reached(Status status, TopicPartition partition) {
        return status.feed(feed).greatestMicros().getOrDefault(splitName(partition), Times.BEGINNING);
    }

    /** Whether the feed takes part in watermark alignment. Untimed feeds, and tables that rows wait for, do not. */
    boolean isAligned(Status status) {
        return timed && status.feed(feed).ready() && !status.feed(feed).hasWaitingLookups();
    }

    /**
     * Returns the offsets that a table must reach before missed lookups are released. They include open transactions,
     * because a producer learns that its commit has succeeded before consumers can see it.
     */
    Optional<Map<String, Long>> endsForMark(Status.FeedStatus stored) {
        try {
            ClusterAdmin.Description topic = brokers.describe(from.topic());
            if (topic.partitions().isEmpty() || facts.isOfAnother(stored.facts(), topic.id())) {
                return Optional.empty();
            }
            Map<String, Long> written = TopicEnds.bySplit(brokers.highWatermarks(topic.partitions()));
            if (!stored.offsets().entrySet().containsAll(written.entrySet())) {
                // While it catches up, the reader fetches only the partitions that it knows to have more.
                ends.now();
            }
            boolean isTruncated = written.entrySet().stream()
                    .anyMatch(end -> end.getValue() < stored.offsets().getOrDefault(end.getKey(), 0L));
            return isTruncated ? Optional.empty() : Optional.of(written);
        } catch (KafkaError reportedByTheReader) {
            return Optional.empty();
        }
    }
}
