package dev.tenon.functions.check;

import dev.tenon.connectors.kafka.Brokers;
import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.connectors.kafka.KafkaError;
import dev.tenon.connectors.kafka.KafkaSink;
import dev.tenon.connectors.kafka.KafkaTo;
import dev.tenon.connectors.kafka.Registry;
import dev.tenon.connectors.kafka.SchemaRegistry;
import dev.tenon.connectors.kafka.Subscription;
import dev.tenon.connectors.kafka.TopicChecks;
import dev.tenon.engine.Status;
import dev.tenon.functions.cli.Errors;
import dev.tenon.functions.wiring.KafkaFeeds;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** The topics and schema registries of a pipeline. */
final class KafkaChecks {
    private KafkaChecks() {}

    static List<Check> of(Pipeline pipeline, Function<Feed, Status.FeedStatus> stored, Consumer<String> warnings) {
        List<Check> checks = new ArrayList<>();
        Set<SchemaRegistry> registries = new LinkedHashSet<>();
        for (Subscription subscription : Subscription.of(pipeline, Feed::from)) {
            for (Subscription.Topic topic : subscription.topics()) {
                checks.add(Check.of(
                        subject(topic.feed().name(), topic.from().topic(), subscription.cluster()),
                        () -> TopicChecks.problems(
                                topic, KafkaFeeds.decoder(topic.feed()), stored.apply(topic.feed()), warnings)));
                Optional.ofNullable(topic.from().registry()).ifPresent(registries::add);
            }
        }
        for (SchemaRegistry registry : registries) {
            checks.add(Check.of("schemas: the registry at " + registry, () -> {
                new Registry(registry).check();
                return List.of();
            }));
        }
        if (pipeline.to() instanceof KafkaTo to) {
            checks.add(Check.of(subject("output", to.topic(), to.cluster()), () -> resultProblems(pipeline, to)));
        }
        pipeline.sides().forEach((role, side) -> {
            if (side.to() instanceof KafkaTo to) {
                checks.add(Check.of(
                        subject(role.key(), to.topic(), to.cluster()), () -> outputProblems(to, List.of(to.topic()))));
            }
        });
        return checks;
    }

    private static String subject(String name, String topic, KafkaCluster cluster) {
        return "%s: %s in Kafka at %s".formatted(name, topic, cluster);
    }

    private static List<String> resultProblems(Pipeline pipeline, KafkaTo to) {
        List<String> problems = outputProblems(to, to.topics());
        try (KafkaSink sink = new KafkaSink(pipeline.name(), to)) {
            sink.whyUnfit().ifPresent(problems::add);
        }
        return problems;
    }

    private static List<String> outputProblems(KafkaTo to, List<String> topics) {
        List<String> problems = new ArrayList<>();
        try (Brokers brokers = new Brokers(to.cluster())) {
            for (String topic : topics) {
                if (brokers.partitionCount(topic) == 0) {
                    try {
                        brokers.checkCanMake(topic);
                    } catch (KafkaError refused) {
                        problems.add(Errors.describe(refused));
                    }
                }
            }
        }
        return problems;
    }
}
