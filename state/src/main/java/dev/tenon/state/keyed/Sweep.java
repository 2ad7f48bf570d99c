package dev.tenon.state.keyed;

import dev.tenon.core.operator.Row;
import dev.tenon.core.time.Times;
import dev.tenon.state.codec.RowLayout;
import dev.tenon.state.header.Segment;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Removes a segment's due rows, a few buckets or part of one at a time, so that any number fits in bounded commits. */
record Sweep(
        StateTransaction transaction,
        RowLayout layout,
        boolean matchEndsRow,
        @Nullable ObjLongConsumer<Row> unmatched) {
    private record Place(int bucket, int firstRow) {}

    /** Returns whether no row before {@code keepFrom} is left. */
    boolean run(SegmentCache cache, long keepFrom) {
        Segment segment = cache.segment;
        if (unmatched == null && segment.maxTime < keepFrom) {
            segment.live = 0;
        }
        while (segment.live > 0 && segment.minTime < keepFrom) {
            if (!transaction.maySweepMore()) {
                return false;
            }
            boolean fromStart = segment.sweptBuckets == 0 && segment.sweptRows == 0;
            if (fromStart) {
                segment.sweepingTo = keepFrom;
            }
            long nextTime = Times.END;
            while (segment.sweptBuckets < segment.buckets && transaction.maySweepMore()) {
                nextTime = Math.min(nextTime, sweepSomeBuckets(cache));
            }
            if (segment.sweptBuckets == segment.buckets) {
                segment.sweptBuckets = 0;
                segment.sweptTo = segment.sweepingTo;
                segment.minTime = fromStart ? nextTime : segment.sweptTo;
            }
        }
        return true;
    }

    /** Sweeps the next few buckets, and returns a lower bound on the times of the rows left in them. */
    private long sweepSomeBuckets(SegmentCache cache) {
        Segment segment = cache.segment;
        int first = segment.sweptBuckets;
        int end = Math.min(segment.buckets, first + Math.max(1, transaction.maxRows() / 64));
        for (int number = first; number < end; number++) {
            cache.wantHead(number);
        }
        fetch(cache);
        Place stop = wantDueChunks(cache, end);
        fetch(cache);
        long nextTime = Times.END;
        while (segment.sweptBuckets < stop.bucket()) {
            Bucket bucket = cache.bucket(segment.sweptBuckets);
            if (hasDue(bucket, segment)) {
                long next = sweep(bucket, segment, Integer.MAX_VALUE);
                // For the rows that an earlier commit swept, no tighter bound is known.
                bucket.nextTime = segment.sweptRows > 0 ? segment.sweepingTo : next;
                bucket.nextTimeFrom = segment.sweepingTo;
            }
            cache.removeChunksBefore(bucket, Integer.MAX_VALUE, segment.sweepingTo);
            nextTime = Math.min(nextTime, bucket.nextTime);
            segment.sweptBuckets++;
            segment.sweptRows = 0;
        }
        if (stop.firstRow() > 0) {
            Bucket bucket = cache.bucket(stop.bucket());
            sweep(bucket, segment, stop.firstRow());
            cache.removeChunksBefore(bucket, stop.firstRow(), segment.sweepingTo);
            segment.sweptRows = stop.firstRow();
        }
        return nextTime;
    }

    /** Requests as many due chunks as fit, and at least one. Returns the position after them. */
    private Place wantDueChunks(SegmentCache cache, int end) {
        Segment segment = cache.segment;
        long rows = 0;
        long bytes = 0;
        for (int number = segment.sweptBuckets; number < end; number++) {
            Bucket bucket = cache.bucket(number);
            if (rows >= transaction.rowsToSweep()) {
                return new Place(number, 0);
            }
            int from = number == segment.sweptBuckets ? segment.sweptRows : 0;
            for (Chunk chunk : hasDue(bucket, segment) ? bucket.chunks : List.<Chunk>of()) {
                if (chunk.first < from || chunk.minTime >= segment.sweepingTo) {
                    continue;
                } else if (rows > 0
                        && (rows >= transaction.tuning().maxRows() || bytes >= transaction.fetchLimitBytes())) {
                    return new Place(number, chunk.first);
                }
                cache.wantChunk(transaction, bucket, chunk);
                rows += chunk.rows;
                bytes += chunk.size;
            }
        }
        return new Place(end, 0);
    }

    private static boolean hasDue(Bucket bucket, Segment segment) {
        return (bucket.number == segment.sweptBuckets && segment.sweptRows > 0)
                || bucket.nextTime < segment.sweepingTo
                || bucket.nextTimeFrom > segment.sweptTo;
    }

    /** Sweeps the chunks from the segment's place up to an ordinal, and gives the earliest time left in them. */
    private long sweep(Bucket bucket, Segment segment, int end) {
        long liveBefore = segment.live;
        long nextTime = Times.END;
        for (Chunk chunk : bucket.chunks) {
            if (chunk.first < segment.sweptRows || chunk.first >= end) {
                continue;
            } else if (chunk.minTime >= segment.sweepingTo) {
                nextTime = Math.min(nextTime, chunk.minTime);
                continue;
            }
            for (Chunk.Cursor cursor = new Chunk.Cursor(chunk); cursor.next(); ) {
                long time = cursor.time(segment.baseTime);
                boolean matched = chunk.isMatched(cursor.index);
                if (time < segment.sweptTo || (matched && matchEndsRow)) {
                    continue;
                }
                if (time >= segment.sweepingTo) {
                    nextTime = Math.min(nextTime, time);
                    continue;
                }
                segment.live--;
                if (!matched && unmatched != null) {
                    unmatched.accept(cursor.row(time, layout), time);
                }
            }
        }
        transaction.swept(liveBefore - segment.live);
        return nextTime;
    }

    private void fetch(SegmentCache cache) {
        cache.request(transaction);
        transaction.fetch();
    }
}
