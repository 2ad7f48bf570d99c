package dev.tenon.state.keyed;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.Trace;
import dev.tenon.core.time.Times;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.codec.RowLayout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Up to 64 packed rows of one bucket. Once sealed, its bytes never change, so a copy of them is never stale.
 *
 * <p>A row is: its length, doubled, plus one if it is unmatched from an earlier join; two bytes of its key's digest;
 * its time, less the segment's base; its id; its trace, if it has one; its values.
 */
final class Chunk {
    static final int MAX_ROWS = Long.SIZE;

    /** The ordinal of its first row in the bucket, which also names it. */
    final int first;

    int rows;
    int size;
    long minTime = Times.END;
    long maxTime = Times.BEGINNING;

    /** No row that came to the bucket before this chunk is later. */
    long earlierMaxTime = Times.BEGINNING;

    /** The matched flags, one bit for each row. */
    long matched;

    /** Null while it is only in the store. */
    byte @Nullable [] bytes;

    boolean sealed;

    /** Whether it has a field of its own in the store. */
    boolean stored;

    /** Whether the bucket knows its rows' fingerprints. */
    boolean indexed;

    Chunk(int first) {
        this.first = first;
    }

    boolean overlaps(long from, long to) {
        return minTime <= to && maxTime >= from;
    }

    boolean isMatched(int index) {
        return (matched >>> index & 1) != 0;
    }

    void append(ByteWriter row, long time) {
        byte[] grown = bytes == null ? new byte[256] : bytes;
        if (size + row.size() > grown.length) {
            grown = Arrays.copyOf(grown, Math.max(size + row.size(), grown.length * 2));
        }
        System.arraycopy(row.array(), 0, grown, size, row.size());
        bytes = grown;
        size += row.size();
        rows++;
        minTime = Math.min(minTime, time);
        maxTime = Math.max(maxTime, time);
    }

    void seal() {
        bytes = Arrays.copyOf(requireNonNull(bytes), size);
        sealed = true;
    }

    static void pack(
            ByteWriter out, ByteWriter scratch, Row row, char fingerprint, long time, long baseTime, RowLayout layout) {
        scratch.clear().oneByte(fingerprint).oneByte(fingerprint >>> 8);
        scratch.signed(time - baseTime).eightBytes(row.id());
        // A broker may give every event a trace, so only sampled traces are worth storing.
        Trace trace = row.trace();
        layout.write(scratch, trace != null && trace.isSampled() ? trace : null, row.values(), time);
        out.clear().unsigned(scratch.size() * 2L + (row.unmatched() ? 1 : 0)).raw(scratch.array(), 0, scratch.size());
    }

    /** Walks the rows, reading of each only what is asked for. */
    static final class Cursor {
        private final ByteReader in;
        private final int rows;
        private int end;
        private boolean unmatched;
        int index = -1;
        /** Where the row begins. */
        int place;

        char fingerprint;

        Cursor(Chunk chunk) {
            in = new ByteReader(requireNonNull(chunk.bytes, "the chunk was not fetched"));
            rows = chunk.rows;
        }

        boolean next() {
            if (++index == rows) {
                return false;
            }
            place = end;
            in.seek(place);
            long length = in.unsigned();
            unmatched = (length & 1) != 0;
            end = in.position() + (int) (length >>> 1);
            fingerprint = (char) (in.oneByte() | in.oneByte() << 8);
            return true;
        }

        /** Skips to a later row, given the byte offset that {@link KeyFingerprints} recorded for it. */
        void skipTo(int later, int notedPlace) {
            if (notedPlace != KeyFingerprints.FAR) {
                index = later - 1;
                end = notedPlace;
            }
            while (index < later) {
                next();
            }
        }

        /** Reads the row's time. Call it exactly once for a row, before {@link #row}. */
        long time(long baseTime) {
            return baseTime + in.signed();
        }

        Row row(long time, RowLayout layout) {
            return layout.readRow(in, end, time, in.eightBytes(), unmatched);
        }
    }
}
