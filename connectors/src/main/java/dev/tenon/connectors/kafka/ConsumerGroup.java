package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.connector.ExternalResource;
import java.util.List;
import java.util.Map;

/**
 * The consumer group that shows a pipeline's offsets. It is removed with the state, because a group that has offsets
 * when the state has none is taken as a sign of lost state.
 */
record ConsumerGroup(String pipeline, Subscription subscription) implements ExternalResource {
    @Override
    public String name() {
        return subscription.group();
    }

    @Override
    public String place() {
        return "Kafka at " + subscription.cluster();
    }

    @Override
    public List<Feed> feeds() {
        return subscription.topics().stream().map(Subscription.Topic::feed).toList();
    }

    @Override
    public Leftovers find(Map<String, String> checkpoint) {
        return new Leftovers(List.of("the consumer group " + name()), List.of());
    }

    /** Deletes the group. Kafka refuses while it has members, so success also shows that no replica is reading. */
    @Override
    public void remove(Map<String, String> checkpoint) {
        try (ClusterAdmin brokers = new ClusterAdmin(subscription.cluster())) {
            if (!brokers.deleteGroup(name())) {
                throw new InUse("the consumer group %s still has members: stop the replicas of %s, and try again"
                        .formatted(name(), pipeline));
            }
        }
    }
}
