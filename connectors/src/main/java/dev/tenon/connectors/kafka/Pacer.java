package dev.tenon.connectors.kafka;

import dev.tenon.engine.Clock;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import dev.tenon.join.time.Lateness;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * Chooses what goes into each batch. The partition that has reached the least event time goes first, as it is the one
 * that holds the watermark; the others wait for it, here or on another replica, so that catching up keeps state small.
 * No replica waits for ever, since whichever has the least partition of all is never held.
 */
final class Pacer {
    /** State exceeds its steady size by a batch or two, so batches are large only where it is. */
    private static final int LEAST_BATCH = 2048;

    private static final int LARGEST_BATCH = 16_384;
    private static final long BATCH_BYTES = 8L << 20;

    private final Pipeline pipeline;
    private final boolean usesEventTime;
    private final List<TopicFeed> allTopics;
    private final BooleanSupplier tablesGoFirst;
    private final List<Cursor> tables = new ArrayList<>();
    private final List<Cursor> paced = new ArrayList<>();
    private final List<Cursor> unpaced = new ArrayList<>();
    private int batchSize = LEAST_BATCH;
    private long othersReached;
    private long takenAhead;
    private long aheadInBatch;
    private long bytesInBatch;

    /** @param allTopics every Kafka feed of the pipeline, from whichever cluster */
    Pacer(Pipeline pipeline, List<TopicFeed> allTopics, BooleanSupplier tablesGoFirst) {
        this.tablesGoFirst = tablesGoFirst;
        this.pipeline = pipeline;
        this.usesEventTime = new Lateness(pipeline.plan()).usesEventTime();
        this.allTopics = allTopics;
    }

    /** @param stateIsFull whether the engine takes only what lets the watermark move */
    void begin(Status status, List<Cursor> cursors, boolean stateIsFull) {
        batchSize = usesEventTime
                ? (int) Math.max(LEAST_BATCH, Math.min(LARGEST_BATCH, status.stateRows() / 2))
                : LARGEST_BATCH;
        boolean tableLoads =
                pipeline.tables().stream().anyMatch(table -> !status.feed(table).ready());
        boolean sourcesWait = tablesGoFirst.getAsBoolean() || (tableLoads && status.stateRows() >= LEAST_BATCH);
        aheadInBatch = 0;
        bytesInBatch = 0;
        tables.clear();
        paced.clear();
        unpaced.clear();
        for (Cursor cursor : cursors) {
            cursor.begin(status);
            Feed feed = cursor.topic().feed();
            boolean refused = stateIsFull && !feed.name().equals(status.waitingFor());
            if (feed instanceof Table || !(sourcesWait || refused)) {
                (cursor.topic().isPaced(status) ? paced : feed instanceof Table ? tables : unpaced).add(cursor);
            }
        }
        othersReached = stateIsFull || sourcesWait ? Times.END : othersReached(status, cursors);
    }

    private long othersReached(Status status, List<Cursor> cursors) {
        long least = Times.END;
        for (TopicFeed topic : allTopics) {
            if (!topic.isPaced(status)) {
                continue;
            }
            Map<TopicPartition, Long> others = new HashMap<>(topic.ends().known());
            cursors.stream()
                    .filter(cursor -> cursor.topic() == topic)
                    .map(Cursor::partition)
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

    /** Whether state has grown by enough that the timer's next tick is too long to wait for. */
    boolean callsForTick(long inputsSinceTick) {
        return usesEventTime && inputsSinceTick >= batchSize;
    }

    /** Adds what may go now. A table that is looked up comes first, so that rows see it at its newest. */
    void fill(List<Input> batch) {
        long nowMicros = Clock.SYSTEM.nowMicros();
        inTurn(tables, batch, nowMicros);
        byEventTime(batch, nowMicros);
        inTurn(unpaced, batch, nowMicros);
    }

    /** The batch is in the state. */
    void commit() {
        takenAhead += aheadInBatch;
    }

    private void take(Cursor cursor, List<Input> batch, long nowMicros) {
        long before = cursor.waitingBytes();
        batch.add(cursor.take(nowMicros));
        bytesInBatch += before - cursor.waitingBytes();
    }

    private void inTurn(List<Cursor> cursors, List<Input> batch, long nowMicros) {
        int share = Math.max(1, batchSize / Math.max(1, cursors.size()) / 4);
        for (int before = -1; before < batch.size() && !isFull(batch); ) {
            before = batch.size();
            for (Cursor cursor : cursors) {
                for (int left = Math.min(share, cursor.waiting()); left > 0 && !isFull(batch); left--) {
                    take(cursor, batch, nowMicros);
                }
            }
        }
    }

    private void byEventTime(List<Input> batch, long nowMicros) {
        PriorityQueue<Cursor> unread =
                new PriorityQueue<>((one, other) -> Long.compare(one.reached(), other.reached()));
        paced.stream()
                .filter(cursor -> cursor.waiting() > 0 || cursor.hasUnfetched())
                .forEach(unread::add);
        while (!unread.isEmpty() && !isFull(batch)) {
            Cursor least = unread.remove();
            if (least.waiting() == 0) {
                return;
            }
            if (least.reached() <= othersReached) {
                takenAhead = 0;
            } else if (takenAhead + aheadInBatch >= batchSize) {
                return;
            } else {
                aheadInBatch++;
            }
            take(least, batch, nowMicros);
            if (least.waiting() > 0 || least.hasUnfetched()) {
                unread.add(least);
            }
        }
    }
}
