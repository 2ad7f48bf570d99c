package dev.tenon.state.keyed;

import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Caches a table's fields as one byte array each. Objects would take five times the memory, and more cache misses. */
final class PackedRows {
    private static final int LEAST_SLOTS = 16;
    /** An array's header, and its share of the slots. */
    private static final int ENTRY_WEIGHT = 48;

    private long[] digests = new long[LEAST_SLOTS];
    /** Each entry holds the field's length and bytes, followed by the value. */
    private byte[] @Nullable [] entries = new byte[LEAST_SLOTS][];

    private final ByteWriter scratch = new ByteWriter(128);
    private int size;
    private long weight;

    /** A reader at the start of the value, which runs to the reader's end; null if there is no copy. */
    @Nullable
    ByteReader get(long digest, byte[] field) {
        byte[] entry = entries[slotOf(digest)];
        if (entry == null) {
            return null;
        }
        ByteReader in = new ByteReader(entry);
        int length = in.count();
        int start = in.position();
        in.seek(start + length);
        return Arrays.equals(entry, start, start + length, field, 0, field.length) ? in : null;
    }

    /** Caches a field, replacing any other field with the same digest. */
    void put(long digest, byte[] field, byte[] value) {
        if (2 * size >= entries.length) {
            rebuild(2 * entries.length, Long.MAX_VALUE);
        }
        put(digest, scratch.clear().sized(field).raw(value, 0, value.length).toArray());
    }

    long weight() {
        return weight;
    }

    void trim(long bytes) {
        if (size > 0) {
            rebuild(bytes >= weight ? LEAST_SLOTS : entries.length, weight - bytes);
        }
    }

    private void rebuild(int slots, long mostWeight) {
        long[] oldDigests = digests;
        byte[] @Nullable [] oldEntries = entries;
        // Evict evenly over the slots, because a block of surviving neighbours would make one long probe sequence.
        double share = Math.min(1, (double) mostWeight / Math.max(1, weight));
        double allowed = 0;
        digests = new long[slots];
        entries = new byte[slots][];
        size = 0;
        weight = 0;
        for (int slot = 0; slot < oldEntries.length && share > 0; slot++) {
            byte[] entry = oldEntries[slot];
            if (entry != null) {
                allowed += share * weightOf(entry);
                if (share == 1 || weight + weightOf(entry) <= allowed) {
                    put(oldDigests[slot], entry);
                }
            }
        }
    }

    private void put(long digest, byte[] entry) {
        int slot = slotOf(digest);
        byte[] old = entries[slot];
        size += old == null ? 1 : 0;
        weight += weightOf(entry) - (old == null ? 0 : weightOf(old));
        digests[slot] = digest;
        entries[slot] = entry;
    }

    /** The slot that has this digest, or the free one where it belongs. */
    private int slotOf(long digest) {
        int slot = (int) digest & (entries.length - 1);
        while (entries[slot] != null && digests[slot] != digest) {
            slot = (slot + 1) & (entries.length - 1);
        }
        return slot;
    }

    private static long weightOf(byte[] entry) {
        return ENTRY_WEIGHT + (long) entry.length;
    }
}
