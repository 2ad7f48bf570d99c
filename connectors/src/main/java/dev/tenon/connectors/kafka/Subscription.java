package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The feeds of a pipeline that one consumer reads: those with the same brokers and options.
 *
 * @param group the consumer group of the pipeline's replicas
 */
record Subscription(KafkaCluster cluster, String group, List<Topic> topics) {
    /** A feed, and the topic that it comes from. */
    public record Topic(Feed feed, KafkaFrom from) {}

    static List<Subscription> of(Pipeline pipeline, Map<Feed, KafkaFrom> feeds) {
        Map<KafkaCluster, List<Topic>> byCluster = new LinkedHashMap<>();
        feeds.forEach((feed, from) -> byCluster
                .computeIfAbsent(from.cluster(), unused -> new ArrayList<>())
                .add(new Topic(feed, from)));
        List<Subscription> all = new ArrayList<>();
        byCluster.forEach((cluster, topics) -> {
            // Two consumers of one cluster must not take partitions from each other.
            String suffix = all.isEmpty() ? "" : "." + topics.get(0).feed().name();
            String group = cluster.options().getOrDefault("group.id", "tenon-" + pipeline.name() + suffix);
            all.add(new Subscription(cluster, group, List.copyOf(topics)));
        });
        return all;
    }
}
