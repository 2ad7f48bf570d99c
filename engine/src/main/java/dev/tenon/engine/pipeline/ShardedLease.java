package dev.tenon.engine.pipeline;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.task.TransactionRunner;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A lease that is held in the lead, and whose epoch every shard checks too. The checkpoints are committed after the
 * inputs, so the inputs may be read again after a crash; changes and rows with ids still count once.
 */
final class ShardedLease implements Lease {
    private final String epochNumber;
    private final StoreLease lease;
    private final List<Shard> shards;
    private final Runnable open;
    private final StoreLease.Ingester ingester;
    private volatile long epoch;

    ShardedLease(String name, TransactionRunner lead, List<Shard> shards, Runnable open, StoreLease.Ingester ingester) {
        this.epochNumber = "lease:" + name + ":term";
        this.lease = new StoreLease(name, lead, ingester);
        this.shards = shards;
        this.open = open;
        this.ingester = ingester;
    }

    @Override
    public boolean hold(Duration length) {
        open.run();
        if (!lease.hold(length)) {
            return false;
        }
        long held = lease.epoch();
        if (epoch != held) {
            for (Shard shard : shards) {
                shard.transact(
                        true,
                        (transaction, task) ->
                                transaction.evenWhenFull().header().numbers.merge(epochNumber, held, Math::max));
            }
            epoch = held;
        }
        return true;
    }

    @Override
    public void release() {
        epoch = 0;
        lease.release();
    }

    @Override
    public Map<String, String> checkpoint() {
        return lease.checkpoint();
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs, Map<String, String> checkpoint) {
        CompletableFuture<Void> published = ingester.ingest(
                inputs,
                (transaction, isLast) -> epoch != 0 && transaction.header().number(epochNumber) == epoch);
        return CompletableFuture.allOf(published, lease.ingest(List.of(), checkpoint));
    }

    @Override
    public void reportSlotLag(List<Feed> feeds, long bytes) {
        lease.reportSlotLag(feeds, bytes);
    }
}
