package dev.tenon.state.keyed;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The index of one bucket: by each row's ordinal, two bytes of its key's digest and its place in its chunk. */
final class KeyFingerprints {
    /** Stands for an offset in a chunk that is too large to record. */
    static final int FAR = Character.MAX_VALUE;

    private static final int FILTER_WORDS = 64;
    private static final int FEW_ROWS = 64;
    private static final long LOW_BITS = 0x0001_0001_0001_0001L;
    private static final long ALL_BUT_HIGH_BITS = 0x7FFF_7FFF_7FFF_7FFFL;

    /** A Bloom filter of the fingerprints. It is null while there are so few rows that a search is as fast. */
    private long @Nullable [] filter;
    /** The fingerprints, packed four to a word so that they are compared four at a time. */
    private long[] words = new long[4];

    private char[] places = new char[16];

    /** Returns a digest's fingerprint. It is never zero, which stands for a row that is not indexed. */
    static char of(long digest) {
        return (char) Math.max(1, digest >>> 48);
    }

    void ensureCapacity(int rows) {
        if (places.length < rows) {
            words = Arrays.copyOf(words, (rows + rows / 2) / 4 + 1);
            places = Arrays.copyOf(places, 4 * words.length);
        }
    }

    void note(int ordinal, char fingerprint, int place) {
        ensureCapacity(ordinal + 1);
        int shift = Character.SIZE * (ordinal & 3);
        words[ordinal >>> 2] = (words[ordinal >>> 2] & ~(0xFFFFL << shift)) | (long) fingerprint << shift;
        places[ordinal] = (char) Math.min(FAR, place);
        if (filter != null) {
            admit(filter, fingerprint);
        } else if (ordinal >= FEW_ROWS) {
            filter = new long[FILTER_WORDS];
            for (int each = 0; each < places.length; each++) {
                admit(filter, (char) (words[each >>> 2] >>> (Character.SIZE * (each & 3))));
            }
        }
    }

    /** False for most fingerprints that no row has. */
    boolean mayHave(char fingerprint) {
        long bits = filterBits(fingerprint);
        return filter == null || (filter[fingerprint >>> 10] & bits) == bits;
    }

    /** The first ordinal with this fingerprint, from one up to another; -1 if there is none. */
    int next(char fingerprint, int from, int to) {
        long[] all = words;
        long wanted = fingerprint * LOW_BITS;
        long unpassed = -1L << (Character.SIZE * (from & 3));
        for (int word = from >>> 2, end = (to + 3) >>> 2; word < end; word++) {
            long difference = all[word] ^ wanted;
            // Leaves the high bit of each quarter that is zero.
            long same = ~(((difference & ALL_BUT_HIGH_BITS) + ALL_BUT_HIGH_BITS) | difference | ALL_BUT_HIGH_BITS);
            if ((same & unpassed) != 0) {
                int ordinal = 4 * word + Long.numberOfTrailingZeros(same & unpassed) / Character.SIZE;
                return ordinal < to ? ordinal : -1;
            }
            unpassed = -1L;
        }
        return -1;
    }

    /** Where a row begins in its chunk, or {@link #FAR}. */
    int placeOf(int ordinal) {
        return places[ordinal];
    }

    long weight() {
        return (filter == null ? 0 : 8L * FILTER_WORDS) + 4L * places.length;
    }

    private static void admit(long[] filter, char fingerprint) {
        filter[fingerprint >>> 10] |= filterBits(fingerprint);
    }

    private static long filterBits(char fingerprint) {
        return 1L << (fingerprint & 63) | 1L << (fingerprint >>> 4 & 63);
    }
}
