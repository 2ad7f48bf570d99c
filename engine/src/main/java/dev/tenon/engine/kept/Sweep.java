package dev.tenon.engine.kept;

import dev.tenon.engine.format.Layout;
import dev.tenon.engine.header.Generation;
import dev.tenon.join.step.Row;
import dev.tenon.join.time.Times;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Removes a generation's due rows, a few buckets at a time, so that any number of them can go in bounded commits. */
final class Sweep {
    private final Transaction transaction;
    private final Layout layout;
    private final boolean matchEndsRow;
    private final @Nullable Consumer<Row> unmatched;

    Sweep(Transaction transaction, Layout layout, boolean matchEndsRow, @Nullable Consumer<Row> unmatched) {
        this.transaction = transaction;
        this.layout = layout;
        this.matchEndsRow = matchEndsRow;
        this.unmatched = unmatched;
    }

    /** Returns whether no row before {@code keepFrom} is left. */
    boolean run(GenerationCopy copy, long keepFrom) {
        Generation generation = copy.generation;
        if (unmatched == null && generation.maxTime < keepFrom) {
            generation.live = 0;
        }
        while (generation.live > 0 && generation.minTime < keepFrom) {
            if (!transaction.maySweepMore()) {
                return false;
            }
            boolean fromStart = generation.sweptBuckets == 0;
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
    private long sweepSomeBuckets(GenerationCopy copy) {
        Generation generation = copy.generation;
        int first = generation.sweptBuckets;
        int end = Math.min(generation.buckets, first + Math.max(1, transaction.maxRows() / 64));
        for (int number = first; number < end; number++) {
            copy.wantHead(number);
        }
        fetch(copy);
        long due = 0;
        int last = first;
        for (; last < end && due < transaction.rowsToSweep(); last++) {
            Bucket bucket = copy.bucket(last);
            if (!hasDue(bucket, generation)) {
                continue;
            }
            for (Chunk chunk : bucket.chunks) {
                if (chunk.minTime < generation.sweepingTo) {
                    copy.wantChunk(transaction, bucket, chunk);
                    due += chunk.rows;
                }
            }
        }
        fetch(copy);
        long nextTime = Times.END;
        for (int number = first; number < last; number++) {
            Bucket bucket = copy.bucket(number);
            if (hasDue(bucket, generation)) {
                sweep(bucket, generation);
            }
            copy.removeChunksBefore(bucket, generation.sweepingTo);
            nextTime = Math.min(nextTime, bucket.nextTime);
        }
        generation.sweptBuckets = last;
        return nextTime;
    }

    private static boolean hasDue(Bucket bucket, Generation generation) {
        return bucket.nextTime < generation.sweepingTo || bucket.nextTimeFrom > generation.sweptTo;
    }

    private void sweep(Bucket bucket, Generation generation) {
        long liveBefore = generation.live;
        long nextTime = Times.END;
        for (Chunk chunk : bucket.chunks) {
            if (chunk.minTime >= generation.sweepingTo) {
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
                    unmatched.accept(cursor.row(time, layout));
                }
            }
        }
        bucket.nextTime = nextTime;
        bucket.nextTimeFrom = generation.sweepingTo;
        transaction.swept(liveBefore - generation.live);
    }

    private void fetch(GenerationCopy copy) {
        copy.request(transaction);
        transaction.fetch();
    }
}
