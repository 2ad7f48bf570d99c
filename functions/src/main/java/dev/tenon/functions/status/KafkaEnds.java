package dev.tenon.functions.status;

import dev.tenon.connectors.kafka.Brokers;
import dev.tenon.connectors.kafka.KafkaError;
import dev.tenon.connectors.kafka.Subscription;
import dev.tenon.engine.Engine;
import dev.tenon.functions.cli.Errors;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.join.spec.Feed;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Has a report ask the brokers where a pipeline's topics end. A broker that is out of reach is worth one warning. */
final class KafkaEnds implements AutoCloseable {
    private final List<Brokers> clusters = new ArrayList<>();
    private final Terminal terminal;

    private boolean warned;

    KafkaEnds(Engine engine, Terminal terminal) {
        this.terminal = terminal;
        for (Subscription subscription : Subscription.of(engine.pipeline(), Feed::from)) {
            Brokers brokers = new Brokers(subscription.cluster());
            clusters.add(brokers);
            subscription
                    .topics()
                    .forEach(topic -> engine.watch(
                            topic.feed(), () -> ask(brokers, topic.from().topic())));
        }
    }

    private Optional<Map<String, Long>> ask(Brokers brokers, String topic) {
        try {
            return Optional.of(brokers.endOffsets(topic));
        } catch (KafkaError outOfReach) {
            if (!warned) {
                terminal.warn("unread records are not counted: " + Errors.describe(outOfReach));
            }
            warned = true;
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        clusters.forEach(Brokers::close);
    }
}
