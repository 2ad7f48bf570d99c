package dev.tenon.connectors.kafka;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Durations;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.ReplayableLog;
import dev.tenon.state.header.LastRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares one scan of a topic with what the state has read from it, and decides on a {@link TopicRecovery}. The reader
 * carries the recovery out, while {@code tenon check} only reports it.
 */
final class TopicAudit {
    private static final String AFRESH = "to read it from its start, stop the replicas and run: tenon reset PIPELINE";
    private static final String SEND_AGAIN =
            "have its connector take a new snapshot, or its producer send every row again";

    private final Feed feed;
    private final KafkaFrom from;
    private final TopicScan topic;
    private final TopicMetadata facts;
    private final boolean isNew;
    private @Nullable Boolean isWhole;

    /** Cached for the scan, since whatever a replica has read after it comes from the current log. */
    private @Nullable Comparison comparison;

    /**
     * The result of comparing the stored last records with the topic.
     *
     * @param adopted the last records of the partitions for which the state has none
     */
    private record Comparison(Optional<OffsetMismatch> mismatch, Map<String, LastRecord> adopted) {}

    /** Audits one scan. {@code isNew} says that the topic was created while the reader waited for it. */
    TopicAudit(Feed feed, TopicScan topic, boolean isNew) {
        this.feed = feed;
        this.from = topic.from();
        this.topic = topic;
        this.facts = new TopicMetadata(feed, from.topic());
        this.isNew = isNew;
    }

    /** Decides what must happen before the feed reads on, given its status from before the scan. */
    TopicRecovery of(Status.FeedStatus stored) {
        if (topic.held().isEmpty()) {
            return TopicRecovery.NONE;
        }
        OffsetMismatch mismatch = OffsetMismatch.of(topic, facts, stored.offsets(), stored.facts())
                .orElse(null);
        if (mismatch == null || mismatch.kind() == OffsetMismatch.Kind.DELETED) {
            mismatch = compare(stored).mismatch().orElse(mismatch);
        }
        if (feed instanceof Table table) {
            return ofTable(table, stored, mismatch);
        } else if (mismatch == null) {
            return TopicRecovery.of(missingCheckpoints(stored));
        } else if (mismatch.kind() != OffsetMismatch.Kind.DELETED) {
            return TopicRecovery.failure("%s: %s\n  %s --source %1$s".formatted(feed.name(), mismatch.words(), AFRESH));
        }
        return from.skipsMissing()
                ? skip(stored, mismatch, null)
                : TopicRecovery.failure(
                        "%s: %s\n  to go on without them, add to its kafka: missing-offsets: skip\n  or, %s"
                                .formatted(feed.name(), mismatch.words(), AFRESH));
    }

    private Comparison compare(Status.FeedStatus stored) {
        if (comparison == null) {
            LastRecords log = new LastRecords(topic);
            Map<String, Long> bare = new TreeMap<>(stored.offsets());
            bare.keySet().removeAll(stored.lastRecords().keySet());
            comparison = new Comparison(log.mismatch(stored.lastRecords()), log.before(bare));
        }
        return comparison;
    }

    private TopicRecovery ofTable(Table table, Status.FeedStatus stored, @Nullable OffsetMismatch mismatch) {
        Status.TableStatus state = requireNonNull(stored.table());
        if (state.loadId() == 0 && !state.isLoaded() && stored.received() == 0) {
            return load(table, stored, null);
        } else if (mismatch != null && (mismatch.kind() != OffsetMismatch.Kind.DELETED || canReload())) {
            return load(table, stored, mismatch.words());
        } else if (state.snapshotWanted() != null) {
            return load(table, stored, state.snapshotWanted());
        } else if (mismatch == null) {
            return TopicRecovery.of(missingCheckpoints(stored));
        }
        String reason =
                "the table %s may differ from its origin: %s\n  %s; tenon resume, or missing-offsets: skip in its kafka, goes on without them"
                        .formatted(table.name(), mismatch.words(), SEND_AGAIN);
        // The id uses the offsets that were read, since the log's start may move while the pipeline is stopped.
        String id = "deleted %d %d %s".formatted(topic.id(), state.loadId(), stored.offsets());
        return skip(stored, mismatch, from.skipsMissing() ? null : new Input.Doubt(table, id, reason));
    }

    /**
     * Decides what to do when a table finds offsets without records, where compaction may have removed tombstones.
     *
     * @param caughtUpMicros see {@link TopicMetadata#caughtUpAt}
     * @param foundMicros when the reader found those offsets
     * @param isTooSlow whether the running load was itself begun for this cause, and has not been held up
     */
    TopicRecovery ofHole(
            Status.FeedStatus stored, CleanupPolicy cleanup, long caughtUpMicros, long foundMicros, boolean isTooSlow) {
        Table table = (Table) feed;
        Status.TableStatus state = requireNonNull(stored.table());
        if (!cleanup.mayOutlastTombstones(caughtUpMicros, foundMicros)) {
            return TopicRecovery.NONE;
        }
        String cause =
                "compaction may have removed tombstones of the topic %s before they were read, as it keeps them for %s"
                        .formatted(
                                from.topic(),
                                cleanup.isKnown()
                                        ? Durations.format(cleanup.tombstones())
                                        : "a time that Tenon may not ask for");
        boolean hasGrown = facts.hasGrown(stored.facts());
        if (!isTooSlow && !hasGrown && canReload()) {
            TopicRecovery load = load(table, stored, cause);
            List<Input> inputs = new ArrayList<>(load.inputs());
            if (!state.isLoaded()) {
                inputs.add(facts.retriedLoad(state.nextLoadId()));
            }
            return new TopicRecovery(inputs, load.warning(), null);
        } else if (caughtUpMicros == Times.BEGINNING || !cleanup.outlastsTombstones(caughtUpMicros, foundMicros)) {
            return TopicRecovery.NONE;
        } else if (from.skipsMissing()) {
            return new TopicRecovery(List.of(), "%s: %s; going on without them".formatted(table.name(), cause), null);
        }
        String obstacle = isTooSlow
                ? "a load takes longer than that; raise it: %s, and run tenon snapshot PIPELINE %s"
                        .formatted(ClusterAdmin.commandToSet(from, "delete.retention.ms=604800000"), table.name())
                : hasGrown
                        ? "a new load would bring deleted rows back, which the topic's partitions have kept since it got more; fill a new topic, and name it in the table's kafka"
                        : "a new load would lack rows, since the topic %s; %s"
                                .formatted(
                                        isFromStart() ? "has lost its start" : "is read from a later start",
                                        SEND_AGAIN);
        String reason =
                "the table %s may have rows that were deleted: %s\n  %s\n  tenon resume, or missing-offsets: skip in its kafka, goes on with the rows that it has"
                        .formatted(table.name(), cause, obstacle);
        String id = "tombstones %d %d %d".formatted(topic.id(), state.loadId(), facts.caughtUpAt(stored.facts()));
        return TopicRecovery.of(List.of(new Input.Doubt(table, id, reason)));
    }

    /** Whether a new load would give the table all its rows. */
    boolean canReload() {
        return isFromStart() && isWhole();
    }

    private boolean isFromStart() {
        return from.startMillis() == KafkaFrom.EARLIEST;
    }

    /**
     * Whether the topic still has all of the table's rows. Apache Kafka's compaction leaves a partition's start at zero
     * however much it removes, so a later start shows a loss even in a topic that is only compacted now.
     */
    boolean isWhole() {
        if (isWhole == null) {
            isWhole = topic.held().values().stream().allMatch(held -> held.first() == 0)
                    || TopicSnapshots.followLostStart(topic, (Table) feed);
        }
        return isWhole;
    }

    /** What a load would lack, unless the pipeline file accepts that. */
    Optional<String> lostStart() {
        if (!isFromStart() || from.skipsMissing() || isWhole()) {
            return Optional.empty();
        }
        return topic.held().values().stream()
                .filter(held -> held.first() > 0)
                .findFirst()
                .map(held ->
                        "the topic %s has lost its start: partition %d begins at offset %d, and no whole snapshot follows"
                                .formatted(from.topic(), held.partition(), held.first()));
    }

    /** Begins a load of the table from its topic. The cause is null for the first load. */
    private TopicRecovery load(Table table, Status.FeedStatus stored, @Nullable String cause) {
        long id = requireNonNull(stored.table()).nextLoadId();
        List<Input> inputs = new ArrayList<>();
        lostStart()
                .map(lost ->
                        "the table %s would lack rows%s: %s\n  have it keep them: %s\n  then %s; tenon resume, or missing-offsets: skip in its kafka, loads the table from what the topic has"
                                .formatted(
                                        table.name(),
                                        cause == null ? "" : " after the new load that it needs (" + cause + ")",
                                        lost,
                                        ClusterAdmin.commandToSet(from, "cleanup.policy=compact"),
                                        SEND_AGAIN))
                .ifPresent(reason ->
                        inputs.add(new Input.Doubt(table, "start %d %d".formatted(topic.id(), id), reason)));
        // The versions that the table has stay, since compaction may have removed them from the topic.
        TableChange begins = new TableChange.LoadBegins(id, OptionalLong.empty(), false);
        inputs.add(new Input.Change(table, new Origin.Event("kafka", from.topic()), begins));
        inputs.add(facts.id(topic.id()));
        inputs.add(facts.caughtUpAt(topic.askedMicros()));
        if (facts.isOfAnother(stored.facts(), topic.id())) {
            inputs.add(facts.hasGrown(false));
        } else if (hasGrown(stored)) {
            inputs.add(facts.hasGrown(true));
        }
        boolean isFirst = stored.received() == 0 && stored.offsets().isEmpty();
        topic.held()
                .forEach((split, held) -> inputs.add(new Input.Advance(
                        feed, new Split(split, false).inLoad(id), isFirst ? startOf(held) : held.start())));
        String warning = "%s is loaded again from the topic %s, and rows wait for it, because %s";
        return new TopicRecovery(
                inputs, cause == null ? null : warning.formatted(table.name(), from.topic(), cause), null);
    }

    /** Returns inputs that store what the state lacks: the topic's id, and each partition's start or last record. */
    private List<Input> missingCheckpoints(Status.FeedStatus stored) {
        List<Input> inputs = new ArrayList<>();
        if (topic.id() != 0 && facts.id(stored.facts()) == 0) {
            inputs.add(facts.id(topic.id()));
        }
        if (feed instanceof Table && hasGrown(stored)) {
            inputs.add(facts.hasGrown(true));
        }
        compare(stored).adopted().forEach((split, last) -> {
            if (!stored.lastRecords().containsKey(split)
                    && stored.offsets().getOrDefault(split, 0L) == last.nextOffset()) {
                inputs.add(new Input.Advance(feed, split(split, stored), last.nextOffset(), last));
            }
        });
        boolean hasBegun = topic.held().keySet().stream().anyMatch(stored.offsets()::containsKey);
        // A crash can come after a load has begun but before its partitions' start offsets are stored.
        boolean isReloading = stored.table() != null && !stored.table().isLoaded() && stored.received() > 0;
        topic.held().forEach((split, held) -> {
            if (!stored.offsets().containsKey(split)) {
                // A partition that is added later starts at zero, so that records it has already lost are noticed.
                long start = hasBegun ? 0 : isReloading ? held.start() : startOf(held);
                inputs.add(new Input.Advance(feed, split(split, stored), start));
            }
        });
        return inputs;
    }

    private boolean hasGrown(Status.FeedStatus stored) {
        return !stored.offsets().keySet().containsAll(topic.held().keySet())
                && topic.held().entrySet().stream()
                        .anyMatch(partition -> stored.offsets().containsKey(partition.getKey())
                                && partition.getValue().end() > 0);
    }

    private long startOf(ReplayableLog.Held held) {
        return from.startMillis() == KafkaFrom.LATEST && !isNew ? held.end() : held.start();
    }

    private TopicRecovery skip(Status.FeedStatus stored, OffsetMismatch deleted, Input.@Nullable Doubt doubt) {
        List<Input> inputs = new ArrayList<>(Stream.ofNullable(doubt).toList());
        topic.held().forEach((split, held) -> {
            if (stored.offsets().getOrDefault(split, held.first()) < held.first()) {
                inputs.add(new Input.Advance(feed, split(split, stored), held.first()));
            }
        });
        return new TopicRecovery(inputs, "%s: %s; going on without them".formatted(feed.name(), deleted.words()), null);
    }

    /** A table's offsets count only in the load that they were read for. */
    static Split split(String name, Status.FeedStatus stored) {
        Split split = new Split(name, false);
        return stored.table() == null ? split : split.inLoad(stored.table().loadId());
    }
}
