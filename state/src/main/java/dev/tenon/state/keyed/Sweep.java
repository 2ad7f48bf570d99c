package dev.tenon.state.keyed;

import dev.tenon.core.operator.Row;
import dev.tenon.core.time.Times;
import dev.tenon.state.codec.RowLayout;
import dev.tenon.state.header.Segment;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Removes a generation's due rows, a few buckets or a part of one at a time, so that any number of them can go in bounded commits. */
final class Sweep {
    private record Place(int bucket, int firstRow) {}

    private final StateTransaction transaction;
    private final RowLayout layout;
    private final boolean matchEndsRow;
    private final @Nullable ObjLongConsumer<Row> unmatched;

    Sweep(StateTransaction transaction, RowLayout layout, boolean matchEndsRow, @Nullable ObjLongConsumer<Row> unmatched) {
        this.transaction = transaction;
        this.layout = layout;
        this.matchEndsRow = matchEndsRow;
        this.unmatched = unmatched;
    }

    /** Returns whether no row before {@code keepFrom} is left. */
    boolean run(SegmentCache copy, long keepFrom) {
        Segment generation = copy.generation;
        if (unmatched == null && generation.maxTime < keepFrom) {
            generation.live = 0;
        }
        while (generation.live > 0 && generation.minTime < keepFrom) {
            if (!transaction.maySweepMore()) {
                return false;
            }
            boolean fromStart = generation.sweptBuckets == 0 && generation.sweptRows == 0;
            if (fromStart) {
                generation.sweepingTo = keepFrom;
            }
            long nextTime = Times.END;
            while (generation.sweptBuckets < generation.buckets && transaction.maySweepMore()) {
                nextTime = Math.min(nextTime, sweepSomeBuckets(copy));
            }
            if (generation.sweptBuckets == generation.buckets) {
                generation.sweptBuckets = 0;
                generation.sweptTo = generation.sweepingTo;
                generation.minTime = fromStart ? nextTime : generation.sweptTo;
            }
        }
        return true;
    }

    /** Gives a time that no row left in those buckets is before. */
    private long sweepSomeBuckets(SegmentCache copy) {
        Segment generation = copy.generation;
        int first = generation.sweptBuckets;
        int end = Math.min(generation.buckets, first + Math.max(1, transaction.maxRows() / 64));
        for (int number = first; number < end; number++) {
            copy.wantHead(number);
        }
        fetch(copy);
        Place stop = wantDueChunks(copy, end);
        fetch(copy);
        long nextTime = Times.END;
        while (generation.sweptBuckets < stop.bucket()) {
            Bucket bucket = copy.bucket(generation.sweptBuckets);
            if (hasDue(bucket, generation)) {
                long next = sweep(bucket, generation, Integer.MAX_VALUE);
                // Nothing closer is known of the rows that an earlier commit went through.
                bucket.nextTime = generation.sweptRows > 0 ? generation.sweepingTo : next;
                bucket.nextTimeFrom = generation.sweepingTo;
            }
            copy.removeChunksBefore(bucket, Integer.MAX_VALUE, generation.sweepingTo);
            nextTime = Math.min(nextTime, bucket.nextTime);
            generation.sweptBuckets++;
            generation.sweptRows = 0;
        }
        if (stop.firstRow() > 0) {
            Bucket bucket = copy.bucket(stop.bucket());
            sweep(bucket, generation, stop.firstRow());
            copy.removeChunksBefore(bucket, stop.firstRow(), generation.sweepingTo);
            generation.sweptRows = stop.firstRow();
        }
        return nextTime;
    }

    /** Wants at least one chunk and as many as there is room for, and gives the place after them. */
    private Place wantDueChunks(SegmentCache copy, int end) {
        Segment generation = copy.generation;
        long rows = 0;
        long bytes = 0;
        for (int number = generation.sweptBuckets; number < end; number++) {
            Bucket bucket = copy.bucket(number);
            if (rows >= transaction.rowsToSweep()) {
                return new Place(number, 0);
            }
            int from = number == generation.sweptBuckets ? generation.sweptRows : 0;
            for (Chunk chunk : hasDue(bucket, generation) ? bucket.chunks : List.<Chunk>of()) {
                if (chunk.first < from || chunk.minTime >= generation.sweepingTo) {
                    continue;
                } else if (rows > 0 && (rows >= transaction.tuning().maxRows() || bytes >= transaction.pageBytes())) {
                    return new Place(number, chunk.first);
                }
                copy.wantChunk(transaction, bucket, chunk);
                rows += chunk.rows;
                bytes += chunk.size;
            }
        }
        return new Place(end, 0);
    }

    private static boolean hasDue(Bucket bucket, Segment generation) {
        return (bucket.number == generation.sweptBuckets && generation.sweptRows > 0)
                || bucket.nextTime < generation.sweepingTo
                || bucket.nextTimeFrom > generation.sweptTo;
    }

    /** Sweeps the chunks from the generation's place up to an ordinal, and gives the earliest time left in them. */
    private long sweep(Bucket bucket, Segment generation, int end) {
        long liveBefore = generation.live;
        long nextTime = Times.END;
        for (Chunk chunk : bucket.chunks) {
            if (chunk.first < generation.sweptRows || chunk.first >= end) {
                continue;
            } else if (chunk.minTime >= generation.sweepingTo) {
                nextTime = Math.min(nextTime, chunk.minTime);
                continue;
            }
            for (Chunk.Cursor cursor = new Chunk.Cursor(chunk); cursor.next(); ) {
                long time = cursor.time(generation.baseTime);
                boolean matched = chunk.isMatched(cursor.index);
                if (time < generation.sweptTo || (matched && matchEndsRow)) {
                    continue;
                }
                if (time >= generation.sweepingTo) {
                    nextTime = Math.min(nextTime, time);
                    continue;
                }
                generation.live--;
                if (!matched && unmatched != null) {
                    unmatched.accept(cursor.row(time, layout), time);
                }
            }
        }
        transaction.swept(liveBefore - generation.live);
        return nextTime;
    }

    private void fetch(SegmentCache copy) {
        copy.request(transaction);
        transaction.fetch();
    }
}
