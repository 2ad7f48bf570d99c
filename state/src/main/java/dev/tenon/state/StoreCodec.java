package dev.tenon.state;

import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The store port's records as bytes, for {@link StoreCalls}. Each writer is followed by its reader. */
@SuppressWarnings("EnumOrdinal") // Nothing here is stored, and both sides have the same StoreCalls.VERSION.
final class StoreCodec {
    private enum WriteKind {
        PUT,
        REMOVE,
        DROP,
        EXPIRE,
        REMOVE_DEAD_LETTERS
    }

    private StoreCodec() {}

    static void write(ByteWriter out, Store.Head head) {
        writeNullable(out.signed(head.stateVersion()), head.header());
        write(out.signed(head.nowMicros()).flag(head.hasLock()), head.outbox());
    }

    static Store.Head head(ByteReader in) {
        return new Store.Head(in.signed(), nullable(in), in.signed(), in.flag(), outboxSize(in));
    }

    static void write(ByteWriter out, Store.OutboxSize size) {
        out.signed(size.batches())
                .signed(size.bytes())
                .signed(size.deadLetterCount())
                .signed(size.deadLetterBytes());
        Store.Trouble trouble = size.trouble();
        out.flag(trouble != null);
        if (trouble != null) {
            out.text(trouble.problem()).signed(trouble.sinceMicros());
        }
    }

    static Store.OutboxSize outboxSize(ByteReader in) {
        return new Store.OutboxSize(
                in.signed(),
                in.signed(),
                in.signed(),
                in.signed(),
                in.flag() ? new Store.Trouble(in.text(), in.signed()) : null);
    }

    static void write(ByteWriter out, Store.Read read) {
        out.text(read.map()).each(read.fields(), out::sized).unsigned(read.mostNames());
    }

    static Store.Read read(ByteReader in) {
        return new Store.Read(in.text(), in.each(in::sized), in.count());
    }

    static void write(ByteWriter out, Store.Settled outputBatch) {
        writeNullable(out.signed(outputBatch.sequence()), outputBatch.remainder());
        writeNullable(out, outputBatch.refused());
        out.unsigned(outputBatch.refusedCount()).text(outputBatch.problem());
    }

    static Store.Settled settled(ByteReader in) {
        return new Store.Settled(in.signed(), nullable(in), nullable(in), in.count(), in.text());
    }

    static void write(ByteWriter out, Store.Commit commit) {
        out.signed(commit.replica()).signed(commit.expectedVersion()).signed(commit.newVersion());
        out.sized(commit.header()).each(commit.writes(), change -> write(out, change));
        writeBatches(out, commit.batches());
        out.signed(commit.claimMicros()).flag(commit.evenWhenFull());
    }

    static Store.Commit commit(ByteReader in) {
        return new Store.Commit(
                in.signed(),
                in.signed(),
                in.signed(),
                in.sized(),
                in.each(() -> change(in)),
                batches(in),
                in.signed(),
                in.flag());
    }

    private static void write(ByteWriter out, Store.Write change) {
        out.text(change.map());
        if (change instanceof Store.Put put) {
            out.oneByte(WriteKind.PUT.ordinal()).each(put.fieldsAndValues(), out::sized);
        } else if (change instanceof Store.Remove remove) {
            out.oneByte(WriteKind.REMOVE.ordinal()).each(remove.fields(), out::sized);
        } else if (change instanceof Store.Drop) {
            out.oneByte(WriteKind.DROP.ordinal());
        } else if (change instanceof Store.Expire expire) {
            out.oneByte(WriteKind.EXPIRE.ordinal()).signed(expire.atMicros());
        } else {
            Store.RemoveDeadLetters removed = (Store.RemoveDeadLetters) change;
            out.oneByte(WriteKind.REMOVE_DEAD_LETTERS.ordinal()).unsigned(removed.entries());
            out.signed(removed.outputs()).signed(removed.bytes());
        }
    }

    private static Store.Write change(ByteReader in) {
        String map = in.text();
        return switch (WriteKind.values()[in.oneByte()]) {
            case PUT -> new Store.Put(map, in.each(in::sized));
            case REMOVE -> new Store.Remove(map, in.each(in::sized));
            case DROP -> new Store.Drop(map);
            case EXPIRE -> new Store.Expire(map, in.signed());
            case REMOVE_DEAD_LETTERS -> new Store.RemoveDeadLetters(in.count(), in.signed(), in.signed());
        };
    }

    static void writeBatches(ByteWriter out, List<Store.OutputBatch> batches) {
        out.each(batches, outputBatch -> out.signed(outputBatch.sequence()).sized(outputBatch.bytes()));
    }

    static List<Store.OutputBatch> batches(ByteReader in) {
        return in.each(() -> new Store.OutputBatch(in.signed(), in.sized()));
    }

    static void writeValues(ByteWriter out, List<byte @Nullable []> values) {
        out.unsigned(values.size());
        values.forEach(value -> writeNullable(out, value));
    }

    static List<byte @Nullable []> values(ByteReader in) {
        List<byte @Nullable []> values = new ArrayList<>();
        for (int left = in.count(); left > 0; left--) {
            values.add(nullable(in));
        }
        return values;
    }

    private static void writeNullable(ByteWriter out, byte @Nullable [] bytes) {
        out.flag(bytes != null);
        if (bytes != null) {
            out.sized(bytes);
        }
    }

    private static byte @Nullable [] nullable(ByteReader in) {
        return in.flag() ? in.sized() : null;
    }
}
