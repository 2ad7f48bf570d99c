package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Table;
import dev.tenon.engine.Input;
import dev.tenon.engine.connector.ReplayableLog;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells a rebuild whether a table can be restored from its topic. Any method may throw {@link KafkaError}. */
final class TopicTable implements ReplayableLog.TableContent {
    private final TopicScan topic;
    private final TopicAudit audit;
    private final TopicMetadata known;
    private final Map<String, Long> facts;

    /**
     * Creates the view of one scan.
     *
     * @param facts the reader's stored values in the state that is being rebuilt
     */
    TopicTable(Table table, TopicScan topic, RecordDecoder decoder, Map<String, Long> facts) {
        this.topic = topic;
        this.audit = new TopicAudit(table, topic, decoder, false);
        this.known = new TopicMetadata(table, topic.from().topic());
        this.facts = facts;
    }

    @Override
    public boolean isWhole() {
        return !topic.held().isEmpty()
                && audit.canMend()
                && !(hasGrown() && cleanup().compacts());
    }

    @Override
    public Optional<String> lostStart() {
        return audit.lostStart();
    }

    @Override
    public Optional<String> otherLogThan(Map<String, Long> offsets) {
        return OffsetMismatch.of(topic, known, offsets, facts)
                .filter(mismatch -> mismatch.kind() != OffsetMismatch.Kind.DELETED
                        && !topic.held().isEmpty())
                .map(OffsetMismatch::words);
    }

    @Override
    public Optional<String> lostTombstonesAfter(Map<String, Long> offsets) {
        boolean mayHave = !topic.held().isEmpty()
                && !topic.from().skipsMissing()
                && cleanup().outlastsTombstones(known.caughtUpAt(facts), topic.askedMicros())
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
        return known.hasGrown(facts) && !known.isOfAnother(facts, topic.id());
    }

    private CleanupPolicy cleanup() {
        try (ClusterAdmin brokers = new ClusterAdmin(topic.from().cluster())) {
            return brokers.cleanup(known.topic());
        }
    }
}
