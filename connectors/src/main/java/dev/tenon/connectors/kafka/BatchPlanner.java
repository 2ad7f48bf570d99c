package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Lateness;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.WatermarkAlignment;
import dev.tenon.state.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * Sizes each batch, and fills it. Partitions are aligned by event time: among this replica's by {@link
 * WatermarkAlignment}, and with those of other replicas by what the state says that they have reached. No replica waits
 * for ever, since the one that has the partition that is furthest behind is never held.
 */
final class BatchPlanner {
    /** State exceeds its steady size by a few batches, so batches are large only where it is. */
    private static final int LEAST_BATCH = 2048;

    /** A batch of this size is garbage before the collector has to copy it twice. */
    private static final int USUAL_BATCH = 4096;

    /** A commit rewrites the heads of most buckets, and their number grows with the rows. */
    private static final int KEPT_ROWS_FOR_AN_INPUT = 64;

    private static final int LARGEST_FOR_MANY_ROWS = 16_384;
    private static final int BATCH_FOR_A_SHARD = 2048;

    /** Among replicas, a commit also has to take a turn and fetch what the others have added. */
    private static final int BATCH_FOR_A_SHARED_SHARD = 3072;

    /** An input takes about a kilobyte on its way through. */
    private static final long LARGEST_BATCH =
            Math.min(65_536, Runtime.getRuntime().maxMemory() / 4096);

    private static final int BATCHES_FOR_A_TICK = 4;
    private static final long BATCH_BYTES = Math.max(8L << 20, 256 * LARGEST_BATCH);

    /** With less, replicas would take turns instead of working at the same time. */
    private static final int BATCHES_AHEAD = 2;

    /** So many inputs, from partitions that had reached up to this time, were taken ahead of other replicas. */
    private record Lead(long reached, long inputs) {}

    private final Queue<Lead> leads = new ArrayDeque<>();
    private final WatermarkAlignment<PartitionSplit> alignment = new WatermarkAlignment<>(0);
    private final Pipeline pipeline;
    private final boolean usesEventTime;
    private final List<TopicFeed> allTopics;
    private final BooleanSupplier tablesGoFirst;
    private final List<PartitionSplit> tables = new ArrayList<>();
    private final List<PartitionSplit> aligned = new ArrayList<>();
    private final List<PartitionSplit> unaligned = new ArrayList<>();
    private int batchSize = LEAST_BATCH;
    private long inputsForTick = LEAST_BATCH;
    private long othersReached;
    private long takenAhead;
    private long aheadInBatch;
    private long reachedInBatch;
    private long bytesInBatch;
    private boolean awaitsFetch;

    /** @param allTopics every Kafka feed of the pipeline, from whichever cluster */
    BatchPlanner(Pipeline pipeline, List<TopicFeed> allTopics, BooleanSupplier tablesGoFirst) {
        this.tablesGoFirst = tablesGoFirst;
        this.pipeline = pipeline;
        this.usesEventTime = new Lateness(pipeline.plan()).usesEventTime();
        this.allTopics = allTopics;
    }

    /** @param stateIsFull whether the engine takes only what lets the watermark move */
    void begin(Status status, List<PartitionSplit> partitionSplits, boolean stateIsFull) {
        long overshoot = usesEventTime ? Math.max(LEAST_BATCH, status.stateRows() / 2) : LARGEST_BATCH;
        batchSize = (int) Math.min(overshoot, cheapestBatch(status.stateRows(), partitionSplits));
        long fewBatches = (long) BATCHES_FOR_A_TICK * batchSize;
        // With shards, a tick makes as many calls as several batches do.
        inputsForTick = pipeline.shards() > 1 && batchSize > USUAL_BATCH ? fewBatches : Math.min(overshoot, fewBatches);
        boolean tableLoads =
                pipeline.tables().stream().anyMatch(table -> !status.feed(table).ready());
        boolean sourcesWait = tablesGoFirst.getAsBoolean() || (tableLoads && status.stateRows() >= LEAST_BATCH);
        aheadInBatch = 0;
        bytesInBatch = 0;
        tables.clear();
        aligned.clear();
        unaligned.clear();
        for (PartitionSplit partitionSplit : partitionSplits) {
            partitionSplit.begin(status);
            Feed feed = partitionSplit.topic().feed();
            // A partition that is ahead of the one that holds the watermark would only add to a full state.
            boolean refused = stateIsFull
                    && (!feed.name().equals(status.waitingFor())
                            || partitionSplit.reached() > status.feed(feed).heldAtMicros());
            if (feed instanceof Table || !(sourcesWait || refused)) {
                (partitionSplit.topic().isAligned(status) ? aligned : feed instanceof Table ? tables : unaligned)
                        .add(partitionSplit);
            }
        }
        othersReached = stateIsFull || sourcesWait ? Times.END : othersReached(status, partitionSplits);
        leads.removeIf(lead -> lead.reached() <= othersReached);
        takenAhead = leads.stream().mapToLong(Lead::inputs).sum();
    }

    private long cheapestBatch(long keptRows, List<PartitionSplit> partitionSplits) {
        long partitions = allTopics.stream()
                .mapToLong(topic -> topic.ends().known().size())
                .sum();
        long forAShard = partitionSplits.size() < partitions ? BATCH_FOR_A_SHARED_SHARD : BATCH_FOR_A_SHARD;
        long forRows = Math.min(LARGEST_FOR_MANY_ROWS, keptRows / KEPT_ROWS_FOR_AN_INPUT);
        long forShards = Math.min(LARGEST_BATCH, forAShard * pipeline.shards());
        return Math.max(USUAL_BATCH, Math.max(forRows, forShards));
    }

    private long othersReached(Status status, List<PartitionSplit> partitionSplits) {
        long least = Times.END;
        for (TopicFeed topic : allTopics) {
            if (!topic.isAligned(status)) {
                continue;
            }
            Map<TopicPartition, Long> others = new HashMap<>(topic.ends().known());
            partitionSplits.stream()
                    .filter(partitionSplit -> partitionSplit.topic() == topic)
                    .map(PartitionSplit::partition)
                    .forEach(others::remove);
            for (Map.Entry<TopicPartition, Long> end : others.entrySet()) {
                Long committed = topic.committed(status, end.getKey());
                if ((committed == null ? 0 : committed) < end.getValue()) {
                    least = Math.min(least, topic.reached(status, end.getKey()));
                }
            }
        }
        return least;
    }

    boolean isFull(List<Input> batch) {
        return batch.size() >= batchSize || bytesInBatch >= BATCH_BYTES;
    }

    /** Whether the batch goes on with records that the broker has, and is about to give. */
    boolean awaitsFetch() {
        return awaitsFetch;
    }

    /** Whether state has grown by enough that the timer's next tick is too long to wait for. */
    boolean callsForTick(long inputsSinceTick) {
        return usesEventTime && inputsSinceTick >= inputsForTick;
    }

    /** Adds what may go now. A table that is looked up comes first, so that rows see it at its newest. */
    void fill(List<Input> batch) {
        long nowMicros = Clock.SYSTEM.nowMicros();
        inTurn(tables, batch, nowMicros);
        byEventTime(batch, nowMicros);
        inTurn(unaligned, batch, nowMicros);
    }

    /** The batch is in the state. */
    void commit() {
        if (aheadInBatch > 0) {
            leads.add(new Lead(reachedInBatch, aheadInBatch));
        }
    }

    private void take(PartitionSplit partitionSplit, List<Input> batch, long nowMicros) {
        long before = partitionSplit.waitingBytes();
        batch.add(partitionSplit.take(nowMicros));
        bytesInBatch += before - partitionSplit.waitingBytes();
    }

    private void inTurn(List<PartitionSplit> partitionSplits, List<Input> batch, long nowMicros) {
        int share = Math.max(1, batchSize / Math.max(1, partitionSplits.size()) / 4);
        for (int before = -1; before < batch.size() && !isFull(batch); ) {
            before = batch.size();
            for (PartitionSplit partitionSplit : partitionSplits) {
                for (int left = Math.min(share, partitionSplit.waiting()); left > 0 && !isFull(batch); left--) {
                    take(partitionSplit, batch, nowMicros);
                }
            }
        }
    }

    private void byEventTime(List<Input> batch, long nowMicros) {
        alignment.replaceAll(aligned);
        awaitsFetch = false;
        while (!isFull(batch)) {
            PartitionSplit least = alignment.next();
            if (least == null) {
                awaitsFetch = aligned.stream()
                        .anyMatch(partitionSplit -> partitionSplit.waiting() > 0 || partitionSplit.hasUnfetched());
                return;
            }
            if (least.reached() > othersReached) {
                // This batch does not count: one that was cut short would cost as many commits as a full one.
                if (takenAhead >= (long) BATCHES_AHEAD * batchSize) {
                    return;
                }
                aheadInBatch++;
                reachedInBatch = least.reached();
            }
            take(least, batch, nowMicros);
        }
    }
}
