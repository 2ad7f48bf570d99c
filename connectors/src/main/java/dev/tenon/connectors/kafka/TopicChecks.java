package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What {@code tenon check} can know of a feed's topic before it is read. Any method may throw {@link KafkaError}. */
final class TopicChecks {
    private TopicChecks() {}

    /**
     * Why the pipeline would stop or wait.
     *
     * @param warnings told of what may stop it some day
     */
    public static List<String> problems(
            Subscription.Topic read, RecordDecoder decoder, Status.FeedStatus stored, Consumer<String> warnings) {
        KafkaFrom from = read.from();
        try (ClusterAdmin brokers = new ClusterAdmin(from.cluster())) {
            TopicScan topic = new TopicScan(from, brokers);
            if (topic.held().isEmpty()) {
                return List.of(brokers.missing(from.topic()));
            }
            TopicAudit audit = new TopicAudit(read.feed(), topic, decoder, false);
            TopicRecovery recovery = audit.of(stored);
            List<String> problems = new ArrayList<>(recovery.stop().stream().toList());
            if (!(read.feed() instanceof Table table) || !problems.isEmpty()) {
                return problems;
            }
            CleanupPolicy cleanup = brokers.cleanup(from.topic());
            long caughtUpMicros = new TopicMetadata(table, from.topic()).caughtUpAt(stored.facts());
            if (!recovery.beginsLoad()
                    && cleanup.outlastsTombstones(caughtUpMicros, topic.askedMicros())
                    && topic.hasHolesAfter(stored.offsets())) {
                audit.ofHole(stored, cleanup, caughtUpMicros, topic.askedMicros(), false)
                        .stop()
                        .ifPresent(problems::add);
            }
            if (from.startMillis() != KafkaFrom.LATEST && TopicSnapshots.endUnfinished(topic, table, decoder)) {
                problems.add(TopicSnapshots.unfinished(table, from.topic()));
            }
            if (!cleanup.isKnown()) {
                warnings.accept(settingsAreHidden(table, from));
            } else if (cleanup.expires() && from.startMillis() == KafkaFrom.EARLIEST && !from.skipsMissing()) {
                warnings.accept(
                        "%s: the topic %s deletes its old records, after which the table cannot be loaded from it again\n  have it keep them: %s"
                                .formatted(
                                        table.name(),
                                        from.topic(),
                                        ClusterAdmin.commandToSet(from, "cleanup.policy=compact")));
            }
            return problems;
        }
    }

    static String settingsAreHidden(Feed table, KafkaFrom from) {
        return "%s: Tenon may not ask for how long the topic %s keeps tombstones, so it loads the table again more often than it would need to\n  allow it: kafka-acls.sh --bootstrap-server %s --add --allow-principal User:NAME --operation DescribeConfigs --topic %2$s"
                .formatted(table.name(), from.topic(), from.cluster());
    }
}
