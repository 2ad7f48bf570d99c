package dev.tenon.functions.sink;

import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.connectors.kafka.KafkaError;
import dev.tenon.connectors.kafka.KafkaSink;
import dev.tenon.functions.cli.Failure;
import java.util.Optional;
import java.util.Set;

/** Checks a topic of results at the start. It is a class of its own, so that a pipeline with no topic loads nothing of Kafka's. */
final class OutputTopics {
    private OutputTopics() {}

    /** A result gets its key when it is committed, so a missing one must be found before any input is taken. */
    static void refuseUnfit(KafkaSink sink, KafkaCluster cluster, Set<KafkaCluster> outOfReach) {
        try {
            Optional<String> problem = outOfReach.contains(cluster) ? Optional.empty() : sink.whyUnfit();
            if (problem.isPresent()) {
                throw Failure.failed(problem.get());
            }
        } catch (KafkaError notNow) {
            // The sink asks again before it first writes. The other pipelines need not wait for the same answer.
            outOfReach.add(cluster);
        }
    }
}
