package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Table;
import dev.tenon.engine.Input;
import dev.tenon.engine.connector.ReplayableLog;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells a rebuild whether a table can be restored from its topic. Any method may throw {@link KafkaError}. */
record TopicTable(TopicScan topic, TopicAudit audit, TopicMetadata known, Map<String, Long> stored)
        implements ReplayableLog.TableContent {
    TopicTable(Table table, TopicScan topic, Map<String, Long> stored) {
        this(
                topic,
                new TopicAudit(table, topic, false),
                new TopicMetadata(table, topic.from().topic()),
                stored);
    }

    @Override
    public boolean isWhole() {
        return !topic.held().isEmpty()
                && audit.canReload()
                && !(hasGrown() && cleanup().compacts());
    }

    @Override
    public Optional<String> lostStart() {
        return audit.lostStart();
    }

    @Override
    public Optional<String> otherLogThan(Map<String, Long> offsets) {
        return OffsetMismatch.of(topic, known, offsets, stored)
                .filter(mismatch -> mismatch.kind() != OffsetMismatch.Kind.DELETED
                        && !topic.held().isEmpty())
                .map(OffsetMismatch::words);
    }

    @Override
    public Optional<String> lostTombstonesAfter(Map<String, Long> offsets) {
        boolean mayHave = !topic.held().isEmpty()
                && !topic.from().skipsMissing()
                && cleanup().outlastsTombstones(known.caughtUpAt(stored), topic.askedMicros())
                && topic.hasHolesAfter(offsets);
        return mayHave
                ? Optional.of("compaction may have removed tombstones of the topic %s that the archive lacks"
                        .formatted(known.topic()))
                : Optional.empty();
    }

    @Override
    public List<Input> facts() {
        return List.of(known.id(topic.id()), known.caughtUpAt(topic.askedMicros()), known.hasGrown(hasGrown()));
    }

    private boolean hasGrown() {
        return known.hasGrown(stored) && !known.isOfAnother(stored, topic.id());
    }

    private CleanupPolicy cleanup() {
        try (ClusterAdmin brokers = new ClusterAdmin(topic.from().cluster())) {
            return brokers.cleanup(known.topic());
        }
    }
}
