package dev.tenon.state.keyed;

import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.Arrays;
import java.util.List;

/**
 * One stored field of a {@link PageMap}, as one transaction sees it: a byte for its level, and then each entry's sort
 * key and value, with their lengths. A change makes a new array, so the old one can stay in the cache.
 */
final class Page {
    /** The bytes of a page that is not stored. */
    static final byte[] EMPTY = {0};

    final Field field;

    /** The bytes as the store has them. */
    final byte[] stored;

    boolean isChanged;

    private byte[] bytes;

    /** Where each entry starts, and then where the last one ends. */
    private int[] starts = new int[4];

    private int count;

    Page(Field field, byte[] stored) {
        this.field = field;
        this.stored = stored;
        this.bytes = stored;
        index();
    }

    byte[] bytes() {
        return bytes;
    }

    /** Returns 0 for a leaf, whose entries are the user's. The values of any other page are numbers of pages. */
    int level() {
        return bytes[0];
    }

    int count() {
        return count;
    }

    /** Finds a sort key among the entries from an index on, and answers as {@link Arrays#binarySearch} does. */
    int search(SearchKey sortKey, int from) {
        ByteReader in = new ByteReader(bytes);
        int low = from;
        int high = count - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            in.seek(starts[middle]);
            int length = in.count();
            int order = sortKey.compareTo(bytes, in.position(), in.position() + length);
            if (order == 0) {
                return middle;
            } else if (order > 0) {
                low = middle + 1;
            } else {
                high = middle - 1;
            }
        }
        return -low - 1;
    }

    byte[] sortKey(int index) {
        ByteReader in = new ByteReader(bytes);
        in.seek(starts[index]);
        return in.sized();
    }

    byte[] value(int index) {
        ByteReader in = new ByteReader(bytes);
        in.seek(starts[index]);
        int length = in.count();
        in.seek(in.position() + length);
        return in.sized();
    }

    void insert(int index, byte[] sortKey, byte[] value) {
        splice(index, index, entry(sortKey, value));
    }

    void replace(int index, byte[] sortKey, byte[] value) {
        splice(index, index + 1, entry(sortKey, value));
    }

    void remove(int from, int to) {
        splice(from, to, new byte[0]);
    }

    /** Makes this a page of some level with no entries. */
    void clear(int level) {
        bytes = new byte[] {(byte) level};
        index();
    }

    /** Makes this a leaf with these sort keys and no values. */
    void fill(List<byte[]> sortKeys) {
        ByteWriter out = new ByteWriter(64).oneByte(0);
        sortKeys.forEach(sortKey -> out.sized(sortKey).unsigned(0));
        bytes = out.toArray();
        index();
    }

    /** Moves the entries from an index on to another page, in place of its own. */
    void moveTo(Page other, int from) {
        other.clear(level());
        other.splice(0, 0, Arrays.copyOfRange(bytes, starts[from], bytes.length));
        remove(from, count);
    }

    private static byte[] entry(byte[] sortKey, byte[] value) {
        return new ByteWriter(sortKey.length + value.length + 20)
                .sized(sortKey)
                .sized(value)
                .toArray();
    }

    private void splice(int from, int to, byte[] entries) {
        int start = starts[from];
        int rest = bytes.length - starts[to];
        byte[] spliced = Arrays.copyOf(bytes, start + entries.length + rest);
        System.arraycopy(entries, 0, spliced, start, entries.length);
        System.arraycopy(bytes, starts[to], spliced, start + entries.length, rest);
        bytes = spliced;
        index();
    }

    private void index() {
        ByteReader in = new ByteReader(bytes);
        in.seek(1);
        for (count = 0; ; count++) {
            if (count == starts.length) {
                starts = Arrays.copyOf(starts, count * 2);
            }
            starts[count] = in.position();
            if (!in.hasMore()) {
                return;
            }
            for (int part = 0; part < 2; part++) {
                int length = in.count();
                in.seek(in.position() + length);
            }
        }
    }
}
