package dev.tenon.state.codec;

import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.Trace;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Which slot of a row each stored value belongs to. Stored rows keep their layout when the query changes, so the two
 * orders can differ.
 *
 * @param slots for each stored value its slot, or {@link #UNUSED}
 * @param width how many slots a row has
 */
public record RowLayout(int[] slots, int width) {
    public static final int UNUSED = -1;
    public static final RowLayout EMPTY = new RowLayout(new int[0], 0);

    public void write(ByteWriter out, @Nullable Object[] row, long ownTime) {
        for (int slot : slots) {
            ValueCodec.write(out, slot == UNUSED ? null : row[slot], ownTime);
        }
    }

    /** The row with NULL in the slots that are not stored. */
    public @Nullable Object[] storedPart(@Nullable Object[] row) {
        int stored = 0;
        for (int slot : slots) {
            stored += slot == UNUSED ? 0 : 1;
        }
        if (stored == width) {
            return row;
        }
        @Nullable Object[] part = new Object[width];
        Arrays.stream(slots).filter(slot -> slot != UNUSED).forEach(slot -> part[slot] = row[slot]);
        return part;
    }

    /** The places of some slots among the stored values. */
    BitSet storedPlaces(BitSet someSlots) {
        BitSet places = new BitSet();
        for (int place = 0; place < slots.length; place++) {
            places.set(place, slots[place] != UNUSED && someSlots.get(slots[place]));
        }
        return places;
    }

    /** The reverse of {@link #storedPlaces}. */
    BitSet slotsAt(BitSet places) {
        BitSet found = new BitSet();
        places.stream()
                .filter(place -> place < slots.length && slots[place] != UNUSED)
                .forEach(place -> found.set(slots[place]));
        return found;
    }

    /** Writes a stream row with its trace, for {@link #readRow} to read. */
    public void write(ByteWriter out, @Nullable Trace trace, @Nullable Object[] row, long ownTime) {
        if (trace != null) {
            out.oneByte(ValueCodec.TRACE).trace(trace);
        }
        write(out, row, ownTime);
    }

    public Row readRow(ByteReader in, int end, long ownTime, long id, boolean unmatched) {
        Trace trace = in.position() < end && in.skipIf(ValueCodec.TRACE) ? in.trace() : null;
        return new Row(id, read(in, end, ownTime), unmatched, trace);
    }

    /** Reads values up to a position; those that an older row lacks are NULL. */
    public @Nullable Object[] read(ByteReader in, int end, long ownTime) {
        @Nullable Object[] row = new Object[width];
        for (int i = 0; i < slots.length && in.position() < end; i++) {
            Object value = ValueCodec.read(in, ownTime);
            if (slots[i] != UNUSED) {
                row[slots[i]] = value;
            }
        }
        in.seek(end);
        return row;
    }
}
