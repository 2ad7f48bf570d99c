package dev.tenon.state.keyed;

import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.state.Store;
import dev.tenon.state.codec.RowLayout;
import dev.tenon.state.header.BufferState;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.Segment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Reads buffers a few buckets at a time, with no lock or cache, so buckets may be seen at different state versions. */
public final class BufferScan {
    private static final int BUCKETS_IN_A_READ = 8;
    private static final int TRIES = 4;

    /** A row with the time by which it is kept. */
    public record Found(Row row, long time, boolean matched) {}

    private final RowLayout layout;
    private final boolean matchEndsRow;
    private final Consumer<Found> found;
    private long rowsLeft;
    private boolean isWhole = true;

    /** Creates a scan. After {@code maxRows} rows, it reads only the buckets of the requested keys. */
    public BufferScan(RowLayout layout, boolean matchEndsRow, long maxRows, Consumer<Found> found) {
        this.layout = layout;
        this.matchEndsRow = matchEndsRow;
        this.rowsLeft = maxRows;
        this.found = found;
    }

    /** Reads all rows of these keys, and other rows up to the limit, starting with the newest segment. */
    public void read(Store store, BufferState buffer, Collection<Key> keys) {
        for (int i = buffer.segments.size() - 1; i >= 0; i--) {
            Segment segment = buffer.segments.get(i);
            SegmentCache any = new SegmentCache(segment);
            Set<Integer> asked =
                    keys.stream().map(key -> any.bucketOf(key.digest())).collect(Collectors.toSet());
            List<Integer> next = new ArrayList<>();
            for (int bucket = 0; bucket < segment.buckets; bucket++) {
                if (rowsLeft > 0 || asked.contains(bucket)) {
                    next.add(bucket);
                } else {
                    isWhole = false;
                }
                if (next.size() == BUCKETS_IN_A_READ || bucket == segment.buckets - 1) {
                    fetch(store, segment, next).forEach(each -> walk(segment, each));
                    next.clear();
                }
            }
        }
    }

    /** Whether no bucket has been passed over. */
    public boolean isWhole() {
        return isWhole;
    }

    private List<Bucket> fetch(Store store, Segment segment, List<Integer> numbers) {
        for (int tries = 0; tries < TRIES; tries++) {
            SegmentCache cache = new SegmentCache(segment);
            StateTransaction reads =
                    new StateTransaction(store, Store.ANY_VERSION, Store.NO_STATE, new Header(), 0, 1, Tuning.DEFAULT);
            try {
                numbers.forEach(cache::wantHead);
                cache.request(reads);
                reads.fetch();
                List<Bucket> buckets = numbers.stream().map(cache::bucket).toList();
                buckets.forEach(bucket -> bucket.chunks.forEach(chunk -> cache.wantChunk(reads, bucket, chunk)));
                cache.request(reads);
                reads.fetch();
                return buckets;
            } catch (TransactionAbort swept) {
                // A sweep removed a chunk after its head was read, or the whole segment after the header was read.
            }
        }
        isWhole = false;
        return List.of();
    }

    private void walk(Segment segment, Bucket bucket) {
        for (Chunk chunk : bucket.chunks) {
            rowsLeft -= chunk.rows;
            for (Chunk.Cursor cursor = new Chunk.Cursor(chunk); cursor.next(); ) {
                long time = cursor.time(segment.baseTime);
                boolean matched = chunk.isMatched(cursor.index);
                if (time >= segment.sweptTo(bucket.number, chunk.first) && !(matchEndsRow && matched)) {
                    found.accept(new Found(cursor.row(time, layout), time, matched));
                }
            }
        }
    }
}
