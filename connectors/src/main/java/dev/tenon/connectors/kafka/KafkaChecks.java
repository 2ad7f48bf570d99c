package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.engine.connector.Check;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds the checks that {@code tenon check} runs on a pipeline's topics and schema registries. */
final class KafkaChecks {
    private KafkaChecks() {}

    static List<Check> ofSources(List<Subscription> subscriptions, Check.Context context) {
        List<Check> checks = new ArrayList<>();
        Set<SchemaRegistry> registries = new LinkedHashSet<>();
        for (Subscription subscription : subscriptions) {
            for (Subscription.Topic topic : subscription.topics()) {
                checks.add(new Check(
                        subject(topic.feed().name(), topic.from().topic(), subscription.cluster()),
                        () -> TopicChecks.problems(
                                topic,
                                RecordDecoder.of(topic.feed()),
                                context.stored().apply(topic.feed()),
                                context.warn())));
                Optional.ofNullable(topic.from().registry()).ifPresent(registries::add);
            }
        }
        for (SchemaRegistry registry : registries) {
            checks.add(new Check("schemas: the registry at " + registry, () -> {
                new RegistryClient(registry).check();
                return List.of();
            }));
        }
        return checks;
    }

    static Check ofSink(KafkaTo to, Pipeline pipeline, SideSink.@Nullable Role role) {
        return new Check(
                subject(role == null ? "output" : role.key(), to.topic(), to.cluster()),
                () -> role == null ? resultProblems(pipeline, to) : outputProblems(to, List.of(to.topic())));
    }

    private static String subject(String name, String topic, KafkaCluster cluster) {
        return "%s: %s in Kafka at %s".formatted(name, topic, cluster);
    }

    private static List<String> resultProblems(Pipeline pipeline, KafkaTo to) {
        List<String> problems = outputProblems(to, to.topics(pipeline));
        try (KafkaSink sink = new KafkaSink(pipeline.name(), to)) {
            sink.whyUnfit().ifPresent(problems::add);
        }
        return problems;
    }

    private static List<String> outputProblems(KafkaTo to, List<String> topics) {
        List<String> problems = new ArrayList<>();
        try (ClusterAdmin brokers = new ClusterAdmin(to.cluster())) {
            for (String topic : topics) {
                if (brokers.partitionCount(topic) == 0) {
                    try {
                        brokers.checkCanMake(topic);
                    } catch (KafkaError refused) {
                        problems.add(refused.words());
                    }
                }
            }
        }
        return problems;
    }
}
