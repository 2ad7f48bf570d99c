package dev.tenon.state;

import java.util.List;
import java.util.function.Supplier;

/** Passes each call on to another store, by way of {@link #call}. */
public class ForwardingStore implements Store {
    private final Store store;

    public ForwardingStore(Store store) {
        this.store = store;
    }

    protected <T> T call(Supplier<T> call) {
        return call.get();
    }

    @Override
    public Head head(long replica, long turnMicros) {
        return call(() -> store.head(replica, turnMicros));
    }

    @Override
    public void passTurn(long replica) {
        run(() -> store.passTurn(replica));
    }

    @Override
    public List<List<byte[]>> load(long stamp, List<Read> reads) {
        return call(() -> store.load(stamp, reads));
    }

    @Override
    public OutboxSize commit(Commit commit) {
        return call(() -> store.commit(commit));
    }

    @Override
    public Scanned scan(String map, String cursor, int count) {
        return call(() -> store.scan(map, cursor, count));
    }

    @Override
    public Claimed claim(long upToSequence, int maxPages, long claimMicros) {
        return call(() -> store.claim(upToSequence, maxPages, claimMicros));
    }

    @Override
    public void extendClaims(List<Long> sequences, long claimMicros) {
        run(() -> store.extendClaims(sequences, claimMicros));
    }

    @Override
    public OutboxSize settle(List<Settled> pages) {
        return call(() -> store.settle(pages));
    }

    /** Its calls go by way of this store's {@link #call}. */
    @Override
    public Store shard(int index, int count) {
        return new ForwardingStore(store.shard(index, count)) {
            @Override
            protected <T> T call(Supplier<T> call) {
                return ForwardingStore.this.call(call);
            }
        };
    }

    @Override
    public List<byte[]> deadLetters(long from, int count) {
        return call(() -> store.deadLetters(from, count));
    }

    @Override
    public void erase() {
        run(store::erase);
    }

    private void run(Runnable call) {
        call(() -> {
            call.run();
            return null;
        });
    }
}
