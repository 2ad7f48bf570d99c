package dev.tenon.state.keyed;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.BufferedRow;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.TimeBuffer;
import dev.tenon.core.time.Times;
import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.codec.RowLayout;
import dev.tenon.state.header.BufferState;
import dev.tenon.state.header.Segment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TimeBuffer} in the store: one side of a join, the rows that wait for a table, or the ids that have been
 * seen. Its index is the heads of its buckets, and its rows are in their chunks.
 */
public final class StoredTimeBuffer implements TimeBuffer, ExpiringRows {

    private static final Object[] NO_SLOTS = {};
    private static final long GREATEST_CAPACITY = 1 << 21;

    private final String name;
    private final RowLayout layout;
    private final boolean matchEndsRow;
    private final long extraTtlMicros;
    private final List<SegmentCache> caches = new ArrayList<>();
    private final List<Chunk> scratchChunks = new ArrayList<>();
    private final List<BufferedRow> scratchRows = new ArrayList<>();
    private final ByteWriter packed = new ByteWriter(128);
    private final ByteWriter scratch = new ByteWriter(128);
    private final KeyQuota quota = new KeyQuota(caches);
    private BufferState state = new BufferState();
    private @Nullable StateTransaction current;

    /** Whether this transaction may add rows. */
    private boolean adding;

    /**
     * Creates a buffer that is stored under a name.
     *
     * @param matchEndsRow whether a row that is marked as matched is kept no longer
     * @param extraTtlMicros how much longer than the header's expiry its maps live
     */
    public StoredTimeBuffer(String name, RowLayout layout, boolean matchEndsRow, long extraTtlMicros) {
        this.name = name;
        this.layout = layout;
        this.matchEndsRow = matchEndsRow;
        this.extraTtlMicros = extraTtlMicros;
    }

    @Override
    public void begin(StateTransaction transaction) {
        current = transaction;
        state = transaction.header().buffer(name);
        adding = false;
        quota.begin(state.rows());
        Map<Long, SegmentCache> known = new HashMap<>();
        caches.forEach(cache -> known.put(cache.segment.number, cache));
        caches.clear();
        for (Segment segment : state.segments) {
            SegmentCache cache = known.computeIfAbsent(segment.number, number -> new SegmentCache(segment));
            cache.follow(segment);
            caches.add(cache);
        }
    }

    @Override
    public long rows() {
        return state.rows();
    }

    public List<Segment> segments() {
        return state.segments;
    }

    @Override
    public long keepFrom() {
        return state.keepFrom;
    }

    /** A segment that has been swept takes no rows from before its sweep, so they go into a new one. */
    @Override
    public void reopen() {
        state.keepFrom = Times.BEGINNING;
        if (!caches.isEmpty() && newest().segment.sweepingTo != Times.BEGINNING) {
            closeSegment();
        }
    }

    /** Closes the newest segment, which must exist, so that the next rows go into a new one. */
    public void closeSegment() {
        Segment last = newest().segment;
        last.added = Math.max(last.added, last.capacity);
    }

    @Override
    public boolean isCached() {
        for (SegmentCache cache : caches) {
            if (!cache.whole) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void open(int rows, long time) {
        adding = true;
        Segment last = caches.isEmpty() ? null : newest().segment;
        if (last != null && last.live > 0 && last.added < last.capacity && last.added + rows <= 2 * last.capacity) {
            return;
        }
        // A capacity of half the kept rows gives about three segments. If stragglers keep old segments alive, new ones
        // are made larger.
        Tuning tuning = transaction().tuning();
        long floor = tuning.leastCapacity() << Math.min(10, Math.max(0, caches.size() - 4) / 2);
        long capacity = Math.max(rows, Math.min(GREATEST_CAPACITY, Math.max(floor, state.rows() / 2)));
        Segment segment =
                new Segment(++transaction().header().lastSegment, tuning.buckets(capacity, rows), capacity, time);
        state.segments.add(segment);
        caches.add(new SegmentCache(segment));
    }

    @Override
    public void wantToAdd(long digest) {
        SegmentCache last = newest();
        last.wantHead(last.bucketOf(digest));
    }

    @Override
    public void wantIndex(long digest, long from, long to) {
        for (SegmentCache cache : caches) {
            if (mayBeSearched(cache, from, to)) {
                cache.wantHead(cache.bucketOf(digest));
            }
        }
    }

    @Override
    public void wantRows(long digest, long from, long to) {
        for (SegmentCache cache : caches) {
            if (cache.whole || !mayBeSearched(cache, from, to)) {
                continue;
            }
            Bucket bucket = cache.bucketFor(digest);
            if (bucket.absent == 0) {
                continue;
            }
            scratchChunks.clear();
            bucket.chunksWith(KeyFingerprints.of(digest), from, to, scratchChunks);
            for (Chunk chunk : bucket.near(from, to)) {
                if (!chunk.indexed && chunk.overlaps(from, to)) {
                    scratchChunks.add(chunk);
                }
            }
            for (Chunk chunk : scratchChunks) {
                if (liveRowsOf(chunk) != 0) {
                    cache.wantChunk(transaction(), bucket, chunk);
                }
            }
        }
    }

    /** Opens the buffer for rows with these digests, and fetches all that it has of them, of any time. */
    public void prepare(long[] digests, long time) {
        if (digests.length == 0) {
            return;
        }
        open(digests.length, time);
        if (!isCached()) {
            Arrays.stream(digests).forEach(this::wantToAdd);
            fetchAll(digests);
        }
    }

    /** Fetches all that it has of these digests, of any time. */
    public void fetchAll(long[] digests) {
        for (long digest : digests) {
            wantIndex(digest, Times.BEGINNING, Times.END);
        }
        request();
        transaction().fetch();
        for (long digest : digests) {
            wantRows(digest, Times.BEGINNING, Times.END);
        }
        request();
        transaction().fetch();
    }

    /** Whether a digest is present in a time range. It is for buffers that are filled by {@link #addDigest}. */
    public boolean holds(long digest, long from, long to) {
        scratchRows.clear();
        find(digest, from, to, scratchRows);
        for (BufferedRow kept : scratchRows) {
            if (kept.row().id() == digest) {
                return true;
            }
        }
        return false;
    }

    public void addDigest(long digest, long time) {
        add(digest, time, new Row(digest, NO_SLOTS, false), false);
    }

    public void request() {
        for (SegmentCache cache : caches) {
            cache.request(transaction());
        }
    }

    @Override
    public long scan(long digest, long from, long to, long position, boolean mayPause, Predicate<BufferedRow> visitor) {
        return new PartnerScan(this, transaction(), digest, from, to).visit(position, mayPause, visitor);
    }

    @Override
    public void find(long digest, long from, long to, List<BufferedRow> found) {
        char fingerprint = KeyFingerprints.of(digest);
        for (int i = 0; i < caches.size(); i++) {
            SegmentCache cache = caches.get(i);
            Segment segment = cache.segment;
            if (!overlaps(segment, from, to)) {
                continue;
            }
            Bucket bucket = cache.bucketFor(digest);
            scratchChunks.clear();
            bucket.chunksWith(fingerprint, Math.max(from, segment.sweptTo), to, scratchChunks);
            for (int c = 0; c < scratchChunks.size(); c++) {
                find(cache, bucket, scratchChunks.get(c), digest, from, to, found);
            }
        }
    }

    void find(
            SegmentCache cache, Bucket bucket, Chunk chunk, long digest, long from, long to, List<BufferedRow> found) {
        Segment segment = cache.segment;
        long first = Math.max(from, segment.sweptTo(bucket.number, chunk.first));
        long rows = chunk.maxTime < first ? 0 : bucket.rowsWith(KeyFingerprints.of(digest), chunk) & liveRowsOf(chunk);
        if (rows == 0) {
            return;
        }
        Chunk.Cursor cursor = new Chunk.Cursor(chunk);
        for (; rows != 0; rows &= rows - 1) {
            int index = Long.numberOfTrailingZeros(rows);
            cursor.skipTo(index, bucket.placeOf(chunk, index));
            long time = cursor.time(segment.baseTime);
            if (time >= first && time <= to) {
                found.add(new Found(cursor.row(time, layout), cache, bucket, chunk, index, matchEndsRow));
            }
        }
    }

    /** Returns a mask with one bit set for each row that a match has not ended. */
    long liveRowsOf(Chunk chunk) {
        return (-1L >>> (Chunk.MAX_ROWS - chunk.rows)) & ~(matchEndsRow ? chunk.matched : 0);
    }

    List<SegmentCache> cachesIn(long from, long to) {
        return caches.stream()
                .filter(cache -> overlaps(cache.segment, from, to))
                .toList();
    }

    /** Where a row that was found stands in its bucket. */
    static int ordinalOf(BufferedRow row) {
        return ((Found) row).chunk.first + ((Found) row).index;
    }

    @Override
    public boolean isHot(long digest, long from, long to) {
        for (SegmentCache cache : caches) {
            if (overlaps(cache.segment, from, to)) {
                List<Chunk> near = cache.bucketFor(digest).near(from, to);
                int rows = near.isEmpty() ? 0 : near.get(near.size() - 1).first - near.get(0).first;
                if (rows > 2 * transaction().tuning().rowsPerBucket()) {
                    return true;
                }
            }
        }
        return false;
    }

    @Override
    public boolean reserve(Supplier<@Nullable Key> keyOfRow) {
        Key key = quota.isLarge(transaction()) ? keyOfRow.get() : null;
        return key == null || quota.take(transaction(), key.digest(), matchEndsRow);
    }

    @Override
    public void add(long digest, long time, Row row, boolean matched) {
        SegmentCache cache = newest();
        Segment segment = cache.segment;
        Bucket bucket = cache.bucketFor(digest);
        char fingerprint = KeyFingerprints.of(digest);
        Chunk.pack(packed, scratch, row, fingerprint, time, segment.baseTime, layout);
        Chunk chunk = bucket.append(packed, fingerprint, time);
        if (matched) {
            chunk.matched |= 1L << (chunk.rows - 1);
        }
        cache.changed(bucket);
        segment.added++;
        segment.live++;
        segment.bytes += packed.size();
        segment.minTime = Math.min(segment.minTime, time);
        segment.maxTime = Math.max(segment.maxTime, time);
    }

    @Override
    public boolean expire(long before, @Nullable ObjLongConsumer<Row> unmatched) {
        state.keepFrom = Math.max(state.keepFrom, before);
        Sweep sweep = new Sweep(transaction(), layout, matchEndsRow, unmatched);
        for (SegmentCache cache : caches) {
            if (!sweep.run(cache, state.keepFrom)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void renew(StateTransaction transaction) {
        for (SegmentCache cache : caches) {
            transaction.write(new Store.Expire(cache.segment.map(), transaction.header().expiresAt + extraTtlMicros));
        }
    }

    /** Drops every row without reading it. */
    public void clear() {
        state.segments.forEach(segment -> segment.live = 0);
    }

    @Override
    public void flush(StateTransaction transaction) {
        for (SegmentCache cache : caches) {
            if (cache.segment.live > 0) {
                cache.flush(transaction, transaction.header().expiresAt + extraTtlMicros);
            } else if (cache.isStored()) {
                transaction.write(new Store.Drop(cache.segment.map()));
            }
        }
        state.segments.removeIf(segment -> segment.live == 0);
    }

    @Override
    public void committed(long stateVersion) {
        current = null;
        caches.removeIf(cache -> cache.segment.live == 0);
        caches.forEach(cache -> cache.committed(stateVersion));
    }

    @Override
    public void discard() {
        caches.removeIf(cache -> !cache.isStored());
        caches.forEach(SegmentCache::discard);
    }

    @Override
    public long weight() {
        long weight = 0;
        for (SegmentCache cache : caches) {
            weight += cache.weight();
        }
        return weight;
    }

    @Override
    public void trim(long bytes) {
        long left = bytes;
        for (boolean fingerprintsToo : new boolean[] {false, true}) {
            for (SegmentCache cache : caches) {
                left = cache.trim(left, fingerprintsToo);
            }
        }
    }

    private StateTransaction transaction() {
        return requireNonNull(current);
    }

    private SegmentCache newest() {
        return caches.get(caches.size() - 1);
    }

    /** The newest segment's span grows as a batch adds to it, so it can come to overlap after the fetch. */
    private boolean mayBeSearched(SegmentCache cache, long from, long to) {
        return overlaps(cache.segment, from, to) || (adding && cache == newest());
    }

    private static boolean overlaps(Segment segment, long from, long to) {
        return segment.live > 0 && segment.minTime <= to && segment.maxTime >= from;
    }

    private record Found(Row row, SegmentCache cache, Bucket bucket, Chunk chunk, int index, boolean matchEndsRow)
            implements BufferedRow {

        @Override
        public boolean matched() {
            return chunk.isMatched(index);
        }

        @Override
        public void markMatched() {
            chunk.matched |= 1L << index;
            cache.changed(bucket);
            cache.segment.live -= matchEndsRow ? 1 : 0;
        }
    }
}
