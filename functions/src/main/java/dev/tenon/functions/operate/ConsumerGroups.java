package dev.tenon.functions.operate;

import dev.tenon.connectors.kafka.Brokers;
import dev.tenon.connectors.kafka.KafkaError;
import dev.tenon.connectors.kafka.Subscription;
import dev.tenon.functions.cli.Failure;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;

/** The consumer groups that mirror a pipeline's offsets. One that outlived its state would look like a loss. */
public final class ConsumerGroups {
    private ConsumerGroups() {}

    static void delete(Pipeline pipeline) {
        try {
            release(pipeline);
        } catch (KafkaError error) {
            throw Failure.failed("%s\n  to remove the state alone, give drop the name %s in place of the file"
                    .formatted(error.getMessage(), pipeline.name()));
        }
    }

    /** Deletes them, which also shows that no replica is reading. */
    public static void release(Pipeline pipeline) {
        for (Subscription subscription : Subscription.of(pipeline, Feed::from)) {
            try (Brokers brokers = new Brokers(subscription.cluster())) {
                if (!brokers.deleteGroup(subscription.group())) {
                    throw Failure.failed(
                            "the consumer group %s still has members: stop the replicas of %s, and try again"
                                    .formatted(subscription.group(), pipeline.name()));
                }
            }
        }
    }
}
