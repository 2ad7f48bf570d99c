package dev.tenon.state.keyed;

import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.header.Segment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Caches one segment's stored map, and fetches the parts of it that are missing. */
final class SegmentCache {
    /** Written when the map is created. Its absence tells a map that has vanished from one whose buckets are empty. */
    private static final byte[] SENTINEL = {'w'};

    /** The segment's entry in the current transaction's header. */
    Segment segment;

    /** Whether every bucket and chunk is here and current, so that nothing need be fetched. */
    boolean whole;

    private final @Nullable Bucket[] buckets;
    private final List<Bucket> dirty = new ArrayList<>();
    private final List<byte[]> removedFields = new ArrayList<>();
    private final BitSet wantedHeads = new BitSet();
    private final Map<Chunk, Bucket> wantedChunks = new LinkedHashMap<>();
    private long changedBy;
    private long weight;
    private int epoch;

    SegmentCache(Segment segment) {
        this.segment = segment;
        this.buckets = new Bucket[segment.buckets];
        this.changedBy = segment.changedBy;
        this.whole = !isStored();
    }

    boolean isStored() {
        return changedBy != Store.NO_STATE;
    }

    /** Heads go stale when another replica has changed the segment; sealed chunks never do. */
    void follow(Segment current) {
        segment = current;
        if (current.changedBy != changedBy) {
            changedBy = current.changedBy;
            epoch++;
            whole = false;
        }
    }

    int bucketOf(long digest) {
        return (int) (((digest & 0xFFFFFFFFL) * buckets.length) >>> 32);
    }

    /** A bucket whose head has been fetched. */
    Bucket bucket(int number) {
        if (!isCurrent(number)) {
            // If it were treated as empty, it would overwrite the stored rows.
            throw new IllegalStateException("the bucket was not fetched");
        }
        return cachedBucket(number);
    }

    /** Returns how many rows had been added to a bucket when it was last seen, or 0 if it is not cached. */
    int knownRows(int number) {
        Bucket bucket = buckets[number];
        return bucket == null ? 0 : bucket.rows();
    }

    private boolean isCurrent(int number) {
        Bucket bucket = buckets[number];
        return whole || (bucket != null && bucket.epoch == epoch);
    }

    /** The fetched bucket in which a key's rows lie. */
    Bucket bucketFor(long digest) {
        return bucket(bucketOf(digest));
    }

    private Bucket cachedBucket(int number) {
        Bucket bucket = buckets[number];
        if (bucket == null) {
            bucket = new Bucket(number);
            bucket.epoch = epoch;
            buckets[number] = bucket;
        }
        return bucket;
    }

    void wantHead(int number) {
        if (!isCurrent(number)) {
            wantedHeads.set(number);
        }
    }

    void wantChunk(StateTransaction transaction, Bucket bucket, Chunk chunk) {
        if (chunk.bytes == null && wantedChunks.put(chunk, bucket) == null) {
            transaction.hold(chunk.size);
        }
    }

    /** Queues one read of all that is wanted. */
    void request(StateTransaction transaction) {
        if (wantedHeads.isEmpty() && wantedChunks.isEmpty()) {
            return;
        }
        int[] heads = wantedHeads.stream().toArray();
        Map<Chunk, Bucket> chunks = new LinkedHashMap<>(wantedChunks);
        wantedHeads.clear();
        wantedChunks.clear();
        List<byte[]> fields = new ArrayList<>(List.of(SENTINEL));
        for (int number : heads) {
            fields.add(Bucket.headField(number));
        }
        chunks.forEach((chunk, bucket) -> fields.add(bucket.fieldOf(chunk)));
        transaction.request(new Store.Read(segment.map(), fields), values -> {
            Iterator<byte @Nullable []> next = values.iterator();
            present(next.next());
            for (int number : heads) {
                Bucket bucket = cachedBucket(number);
                byte[] head = next.next();
                if (head != null) {
                    bucket.read(segment.baseTime, head);
                }
                bucket.epoch = epoch;
                account(bucket);
            }
            chunks.forEach((chunk, bucket) -> {
                bucket.fill(chunk, present(next.next()));
                bucket.accountedWeight += chunk.size;
                weight += chunk.size;
            });
        });
    }

    void changed(Bucket bucket) {
        if (!bucket.dirty) {
            bucket.dirty = true;
            dirty.add(bucket);
        }
    }

    /** Removes the chunks before an ordinal that hold only rows before a time. */
    void removeChunksBefore(Bucket bucket, int ordinal, long time) {
        boolean any = bucket.chunks.removeIf(chunk -> {
            if (chunk.maxTime >= time || chunk.first >= ordinal) {
                return false;
            }
            segment.bytes -= chunk.size;
            bucket.absent -= chunk.bytes == null ? 1 : 0;
            if (chunk.stored) {
                removedFields.add(bucket.fieldOf(chunk));
            }
            return true;
        });
        if (any) {
            changed(bucket);
        }
    }

    void flush(StateTransaction transaction, long expiresAt) {
        if (dirty.isEmpty()) {
            return;
        }
        List<byte[]> fieldsAndValues = new ArrayList<>();
        if (!isStored()) {
            fieldsAndValues.addAll(List.of(SENTINEL, SENTINEL));
        }
        ByteWriter scratch = new ByteWriter(2048);
        for (Bucket bucket : dirty) {
            bucket.write(segment.baseTime, transaction.tuning().sealBytesOf(segment), scratch, fieldsAndValues);
            account(bucket);
        }
        transaction.write(new Store.Put(segment.map(), fieldsAndValues));
        transaction.write(new Store.Remove(segment.map(), List.copyOf(removedFields)));
        if (!isStored()) {
            transaction.write(new Store.Expire(segment.map(), expiresAt));
        }
        segment.changedBy = transaction.stateVersion();
    }

    void committed(long stateVersion) {
        if (!dirty.isEmpty()) {
            changedBy = stateVersion;
        }
        dirty.forEach(bucket -> bucket.dirty = false);
        dirty.clear();
        removedFields.clear();
    }

    void discard() {
        dirty.forEach(this::forget);
        dirty.clear();
        removedFields.clear();
        wantedHeads.clear();
        wantedChunks.clear();
    }

    long weight() {
        return weight;
    }

    /** Frees chunks' bytes or, with {@code fingerprintsToo}, whole buckets; gives how much is still to free. */
    long trim(long bytes, boolean fingerprintsToo) {
        long target = weight - bytes;
        for (int number = 0; number < buckets.length && weight > target; number++) {
            Bucket bucket = buckets[number];
            if (bucket != null && fingerprintsToo) {
                forget(bucket);
            } else if (bucket != null) {
                whole = false;
                bucket.forgetBytes();
                account(bucket);
            }
        }
        return weight - target;
    }

    private void forget(Bucket bucket) {
        weight -= bucket.accountedWeight;
        buckets[bucket.number] = null;
        whole = false;
    }

    private void account(Bucket bucket) {
        long now = bucket.weight();
        weight += now - bucket.accountedWeight;
        bucket.accountedWeight = now;
    }

    private byte[] present(byte @Nullable [] value) {
        if (value == null) {
            throw new TransactionAbort(TransactionAbort.Reason.STATE_LOST, "buffered rows (" + segment.map() + ")");
        }
        return value;
    }
}
