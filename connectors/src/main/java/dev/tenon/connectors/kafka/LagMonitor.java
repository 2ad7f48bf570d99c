package dev.tenon.connectors.kafka;

import dev.tenon.engine.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Lets a status report ask the brokers for a pipeline's end offsets. It warns once if they cannot be reached. */
final class LagMonitor {
    private final List<ClusterAdmin> clusters = new ArrayList<>();
    private final Consumer<String> warn;
    private boolean warned;

    LagMonitor(List<Subscription> subscriptions, Engine engine, Consumer<String> warn) {
        this.warn = warn;
        for (Subscription subscription : subscriptions) {
            ClusterAdmin brokers = new ClusterAdmin(subscription.cluster());
            clusters.add(brokers);
            subscription
                    .topics()
                    .forEach(topic -> engine.watch(
                            topic.feed(), () -> ask(brokers, topic.from().topic())));
        }
    }

    private Optional<Map<String, Long>> ask(ClusterAdmin brokers, String topic) {
        try {
            return Optional.of(brokers.endOffsets(topic));
        } catch (KafkaError outOfReach) {
            if (!warned) {
                warn.accept("unread records are not counted: " + outOfReach.words());
            }
            warned = true;
            return Optional.empty();
        }
    }

    void close() {
        clusters.forEach(ClusterAdmin::close);
    }
}
