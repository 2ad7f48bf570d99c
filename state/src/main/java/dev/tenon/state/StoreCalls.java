package dev.tenon.state;

import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The store port as requests and replies of bytes. A call to state on disk takes this form whether it goes to the
 * thread that has the file, or through a socket to another process.
 */
@SuppressWarnings("EnumOrdinal") // Nothing here is stored, and both sides have the same VERSION.
final class StoreCalls implements Store {
    /** Rises whenever a request or a reply changes its form. */
    static final int VERSION = 1;

    private static final int NO_SHARD = -1;

    /** What a request asks for; its first byte. */
    enum Operation {
        HEAD,
        RELEASE_LOCK,
        LOAD,
        SCAN,
        COMMIT,
        CLAIM,
        EXTEND_CLAIMS,
        SETTLE,
        DEAD_LETTERS,
        ERASE;

        static Operation of(byte[] request) {
            return values()[request[0]];
        }
    }

    private final UnaryOperator<byte[]> transport;
    private final int shard;
    private final int shards;

    /** {@code transport} takes a request to {@link #answer}, and brings back the reply. */
    StoreCalls(UnaryOperator<byte[]> transport) {
        this(transport, NO_SHARD, 1);
    }

    private StoreCalls(UnaryOperator<byte[]> transport, int shard, int shards) {
        this.transport = transport;
        this.shard = shard;
        this.shards = shards;
    }

    @Override
    public Head head(long replica, long lockMicros) {
        return StoreCodec.head(call(Operation.HEAD, out -> out.signed(replica).signed(lockMicros)));
    }

    @Override
    public void releaseLock(long replica) {
        call(Operation.RELEASE_LOCK, out -> out.signed(replica));
    }

    @Override
    public @Nullable List<List<byte @Nullable []>> load(long stateVersion, List<Read> reads) {
        ByteReader in =
                call(Operation.LOAD, out -> out.signed(stateVersion).each(reads, read -> StoreCodec.write(out, read)));
        return in.hasMore() ? in.each(() -> StoreCodec.values(in)) : null;
    }

    @Override
    public Scanned scan(String map, String cursor, int count) {
        ByteReader in = call(Operation.SCAN, out -> out.text(map).text(cursor).unsigned(count));
        return new Scanned(in.each(in::sized), in.text());
    }

    @Override
    public @Nullable OutboxSize commit(Commit commit) {
        ByteReader in = call(Operation.COMMIT, out -> StoreCodec.write(out, commit));
        return in.hasMore() ? StoreCodec.outboxSize(in) : null;
    }

    @Override
    public Claimed claim(long upToSequence, int maxBatches, long claimMicros) {
        ByteReader in = call(
                Operation.CLAIM,
                out -> out.signed(upToSequence).unsigned(maxBatches).signed(claimMicros));
        return new Claimed(StoreCodec.batches(in), in.flag());
    }

    @Override
    public void extendClaims(List<Long> sequences, long claimMicros) {
        call(Operation.EXTEND_CLAIMS, out -> out.each(sequences, out::signed).signed(claimMicros));
    }

    @Override
    public OutboxSize settle(List<Settled> batches) {
        return StoreCodec.outboxSize(call(
                Operation.SETTLE, out -> out.each(batches, outputBatch -> StoreCodec.write(out, outputBatch))));
    }

    @Override
    public List<byte[]> deadLetters(long from, int count) {
        ByteReader in = call(Operation.DEAD_LETTERS, out -> out.signed(from).unsigned(count));
        return in.each(in::sized);
    }

    @Override
    public Store shard(int index, int count) {
        return new StoreCalls(transport, index, count);
    }

    @Override
    public void erase() {
        call(Operation.ERASE, out -> {});
    }

    private ByteReader call(Operation operation, Consumer<ByteWriter> arguments) {
        ByteWriter out =
                new ByteWriter(256).oneByte(operation.ordinal()).signed(shard).unsigned(shards);
        arguments.accept(out);
        return new ByteReader(transport.apply(out.toArray()));
    }

    /** Makes a request's call on a pipeline's store. A result that is null is an empty reply. */
    static byte[] answer(Store lead, byte[] request) {
        ByteReader in = new ByteReader(request);
        in.seek(1);
        int shard = (int) in.signed();
        int shards = in.count();
        Store store = shard == NO_SHARD ? lead : lead.shard(shard, shards);
        ByteWriter out = new ByteWriter(256);
        switch (Operation.of(request)) {
            case HEAD -> StoreCodec.write(out, store.head(in.signed(), in.signed()));
            case RELEASE_LOCK -> store.releaseLock(in.signed());
            case LOAD -> {
                List<List<byte @Nullable []>> all = store.load(in.signed(), in.each(() -> StoreCodec.read(in)));
                if (all != null) {
                    out.each(all, values -> StoreCodec.writeValues(out, values));
                }
            }
            case SCAN -> {
                Scanned scanned = store.scan(in.text(), in.text(), in.count());
                out.each(scanned.fields(), out::sized).text(scanned.cursor());
            }
            case COMMIT -> {
                OutboxSize size = store.commit(StoreCodec.commit(in));
                if (size != null) {
                    StoreCodec.write(out, size);
                }
            }
            case CLAIM -> {
                Claimed claimed = store.claim(in.signed(), in.count(), in.signed());
                StoreCodec.writeBatches(out, claimed.batches());
                out.flag(claimed.othersLeft());
            }
            case EXTEND_CLAIMS -> store.extendClaims(in.each(in::signed), in.signed());
            case SETTLE -> StoreCodec.write(out, store.settle(in.each(() -> StoreCodec.settled(in))));
            case DEAD_LETTERS -> out.each(store.deadLetters(in.signed(), in.count()), out::sized);
            case ERASE -> store.erase();
        }
        return out.toArray();
    }
}
