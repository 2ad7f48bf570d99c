package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;
import dev.tenon.engine.connector.ReplayableLog;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A topic that a feed reads.
 *
 * @param startMillis where a first run begins: at this record time, or at {@link #EARLIEST} or {@link #LATEST}
 * @param skipsMissing whether to go on when the broker has deleted records that were not read
 */
public record KafkaFrom(
        KafkaCluster cluster,
        String topic,
        long startMillis,
        @Nullable SchemaRegistry registry,
        boolean skipsMissing) implements ReplayableLog {
    public static final long EARLIEST = Long.MIN_VALUE;
    public static final long LATEST = Long.MAX_VALUE;

    @Override
    public String connector() {
        return "kafka";
    }

    @Override
    public SourceKind kind() {
        return SourceKind.LOG;
    }

    @Override
    public String description() {
        return "the topic " + topic;
    }

    @Override
    public String identity() {
        return topic;
    }

    @Override
    public boolean startsAtBeginning() {
        return startMillis == EARLIEST;
    }

    @Override
    public LogScan scan(boolean whole) {
        return new TopicScan(whole ? new KafkaFrom(cluster, topic, EARLIEST, registry, skipsMissing) : this);
    }

    @Override
    public boolean reads(To sink) {
        return sink instanceof KafkaTo to && cluster.sharesBrokerWith(to.cluster()) && topic.equals(to.topic());
    }

    @Override
    public boolean readsReportsOf(To sink) {
        return sink instanceof KafkaTo to
                && cluster.sharesBrokerWith(to.cluster())
                && List.of(to.lateTopic(), to.rejectedTopic(), to.expectationTopic())
                        .contains(topic);
    }
}
