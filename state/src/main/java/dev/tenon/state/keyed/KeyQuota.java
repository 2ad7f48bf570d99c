package dev.tenon.state.keyed;

import dev.tenon.state.header.Segment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Limits the rows that one key has in a buffer, since each commit that adds one rewrites the list of their chunks. No
 * count is stored: a key is counted only once the buffer has reached the limit and the key's buckets are known to be
 * crowded. So a process that has just started lets one commit's rows through.
 */
final class KeyQuota {
    /** Buckets with less than this fraction of the limit are not counted, so a key can exceed it by that much. */
    private static final int CROWDED_PART = 64;

    /** More than a bucket has when keys are spread evenly. */
    private static final int LEAST_CROWDED_ROWS = 2048;

    private static final int BATCH_BUCKETS = 1024;

    /** How many rows a transaction may add to a key. It is a lower bound unless {@code isExact} is set. */
    private static final class Allowance {
        long rows;
        long taken;
        boolean isExact;
    }

    private final List<SegmentCache> caches;
    private final Map<Long, Allowance> allowances = new HashMap<>();

    /** The rows of this transaction, by a hash of their keys. */
    private int @Nullable [] batchRows;

    private long bufferRows;

    KeyQuota(List<SegmentCache> caches) {
        this.caches = caches;
    }

    void begin(long keptRows) {
        bufferRows = keptRows;
        allowances.clear();
        batchRows = null;
    }

    /** Whether a key could be full. Call it once for each row, before {@link #take}. */
    boolean isLarge(StateTransaction transaction) {
        return bufferRows++ >= transaction.tuning().maxKeyRows();
    }

    /** Reserves space for one row, or returns false if the key is at its limit. */
    boolean take(StateTransaction transaction, long digest, boolean matchEndsRow) {
        long limit = transaction.tuning().maxKeyRows();
        Allowance allowance = allowances.get(digest);
        if (allowance == null) {
            batchRows = batchRows == null ? new int[BATCH_BUCKETS] : batchRows;
            long known = batchRows[Math.floorMod(digest, BATCH_BUCKETS)]++;
            long earlier = known;
            for (SegmentCache cache : caches) {
                known += cache.knownRows(cache.bucketOf(digest));
            }
            if (known < Math.min(limit, Math.max(LEAST_CROWDED_ROWS, limit / CROWDED_PART))) {
                return true;
            }
            allowance = new Allowance();
            allowance.taken = Math.min(earlier, limit / 2);
            allowance.rows = limit - rowsOfBuckets(transaction, digest);
            allowances.put(digest, allowance);
        }
        if (allowance.taken >= allowance.rows && !allowance.isExact) {
            allowance.rows = limit - rowsOfKey(transaction, digest, matchEndsRow);
            allowance.isExact = true;
        }
        return allowance.taken++ < allowance.rows;
    }

    /** Returns an upper bound on the key's rows, using only the bucket heads. */
    private long rowsOfBuckets(StateTransaction transaction, long digest) {
        caches.forEach(cache -> cache.wantHead(cache.bucketOf(digest)));
        fetch(transaction);
        long rows = 0;
        for (SegmentCache cache : caches) {
            for (Chunk chunk : cache.bucketFor(digest).chunks) {
                rows += chunk.rows;
            }
        }
        return rows;
    }

    private long rowsOfKey(StateTransaction transaction, long digest, boolean matchEndsRow) {
        for (SegmentCache cache : caches) {
            Bucket bucket = cache.bucketFor(digest);
            for (Chunk chunk : bucket.chunks) {
                if (!chunk.indexed || chunk.minTime < cache.segment.sweptTo(bucket.number, chunk.first)) {
                    cache.wantChunk(transaction, bucket, chunk);
                }
            }
        }
        fetch(transaction);
        long rows = 0;
        for (SegmentCache cache : caches) {
            Bucket bucket = cache.bucketFor(digest);
            for (Chunk chunk : bucket.chunks) {
                long gone = (matchEndsRow ? chunk.matched : 0) | sweptRows(cache.segment, bucket, chunk);
                rows += Long.bitCount(bucket.rowsWith(KeyFingerprints.of(digest), chunk) & ~gone);
            }
        }
        return rows;
    }

    /** Returns a mask with one bit set for each row of the chunk that has been swept. */
    private static long sweptRows(Segment segment, Bucket bucket, Chunk chunk) {
        long sweptTo = segment.sweptTo(bucket.number, chunk.first);
        long swept = 0;
        if (chunk.minTime < sweptTo) {
            for (Chunk.Cursor cursor = new Chunk.Cursor(chunk); cursor.next(); ) {
                swept |= cursor.time(segment.baseTime) < sweptTo ? 1L << cursor.index : 0;
            }
        }
        return swept;
    }

    private void fetch(StateTransaction transaction) {
        caches.forEach(cache -> cache.request(transaction));
        transaction.fetch();
    }
}
