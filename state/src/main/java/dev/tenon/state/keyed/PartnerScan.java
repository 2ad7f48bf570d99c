package dev.tenon.state.keyed;

import dev.tenon.core.operator.BufferedRow;
import dev.tenon.core.operator.TimeBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Iterates over the rows of a hot key in insertion order, fetching a few at a time. It can stop anywhere and resume in
 * a later commit, because a row that is added meanwhile comes after its position.
 */
public final class PartnerScan {

    /** A position consists of a segment's number, followed by this many bits of a row's ordinal in its bucket. */
    private static final int ORDINAL_BITS = 23;

    private static final int FIRST_FETCH_BYTES = 4 << 10;
    private static final int LARGEST_FETCH_BYTES = 1 << 20;

    private final StoredTimeBuffer buffer;
    private final StateTransaction transaction;
    private final long digest;
    private final long from;
    private final long to;
    private int fetchBytes = FIRST_FETCH_BYTES;

    /** The heads of the key's buckets must have been fetched. */
    public PartnerScan(StoredTimeBuffer buffer, StateTransaction transaction, long digest, long from, long to) {
        this.buffer = buffer;
        this.transaction = transaction;
        this.digest = digest;
        this.from = from;
        this.to = to;
    }

    /**
     * Gives the rows from a place on, until the visitor answers false or, if it may stop, the transaction is full.
     *
     * @return where to go on, or {@link TimeBuffer#DONE}
     */
    public long visit(long place, boolean mayStop, Predicate<BufferedRow> visitor) {
        List<BufferedRow> rows = new ArrayList<>();
        for (SegmentCache cache : buffer.cachesIn(from, to)) {
            long first = cache.segment.number << ORDINAL_BITS;
            Bucket bucket = cache.bucketFor(digest);
            List<Chunk> chunks = bucket.near(from, to);
            for (int i = Bucket.firstWhere(chunks, chunk -> chunk.first + chunk.rows > place - first);
                    i < chunks.size();
                    i++) {
                Chunk chunk = chunks.get(i);
                if (!mayHold(bucket, chunk)) {
                    continue;
                }
                fetchFrom(cache, bucket, chunks, i);
                rows.clear();
                buffer.find(cache, bucket, chunk, digest, from, to, rows);
                for (BufferedRow row : rows) {
                    long own = first + StoredTimeBuffer.ordinalOf(row);
                    if (own >= place && !visitor.test(row)) {
                        return TimeBuffer.DONE;
                    } else if (own >= place && mayStop && transaction.isFull()) {
                        return own + 1;
                    }
                }
                if (mayStop && transaction.isFull()) {
                    return first + chunk.first + chunk.rows;
                }
            }
        }
        return TimeBuffer.DONE;
    }

    private boolean mayHold(Bucket bucket, Chunk chunk) {
        return chunk.overlaps(from, to)
                && buffer.liveRowsOf(chunk) != 0
                && (!chunk.indexed || bucket.rowsWith(KeyFingerprints.of(digest), chunk) != 0);
    }

    /** A semi join may need only the first row, so the fetches start small. */
    private void fetchFrom(SegmentCache cache, Bucket bucket, List<Chunk> chunks, int first) {
        if (chunks.get(first).bytes != null) {
            return;
        }
        long bytes = 0;
        for (int i = first;
                i < chunks.size() && bytes < Math.min(fetchBytes, transaction.fetchLimitBytes() / 2 + 1);
                i++) {
            if (mayHold(bucket, chunks.get(i))) {
                cache.wantChunk(transaction, bucket, chunks.get(i));
                bytes += chunks.get(i).size;
            }
        }
        fetchBytes = Math.min(LARGEST_FETCH_BYTES, 4 * fetchBytes);
        cache.request(transaction);
        transaction.fetch();
    }
}
