package dev.tenon.engine.pipeline;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.SourceCheckpoints;
import dev.tenon.engine.task.Transaction;
import dev.tenon.engine.task.TransactionRunner;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.Header;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A lease whose holder and expiry are stored in the header. Commits are serial, so checking the holder in a commit
 * fences out earlier holders.
 *
 * <p>With several shards it is held in the lead, and every shard checks its epoch. The checkpoints are then committed
 * after the inputs, so the inputs may be read again after a crash; changes and rows with ids still count once.
 */
final class StoreLease implements Lease {

    private final String name;
    private final String holderNumber;
    private final String untilNumber;
    private final String epochNumber;
    private final PipelineState state;
    private final List<Shard> shards;
    private final long token = TransactionRunner.newVersion();

    /** Greater than every earlier holder's, or zero until the lease has been held. */
    private volatile long epoch;

    /** The epoch that every shard has been given, or zero while the lease is not held. */
    private volatile long epochOfShards;

    /** Creates a lease that is not held yet. {@code shards} is empty if the lead is the only one. */
    StoreLease(String name, PipelineState state, List<Shard> shards) {
        this.name = name;
        this.holderNumber = "lease:" + name + ":holder";
        this.untilNumber = CounterNames.leaseEnd(name);
        this.epochNumber = "lease:" + name + ":term";
        this.state = state;
        this.shards = shards;
    }

    @Override
    public boolean hold(Duration length) {
        state.openOnce();
        long heldAt = state.lead().amend(transaction -> {
            Header header = transaction.header();
            if (!isHeld(transaction) && (epoch != 0 || header.number(untilNumber) > transaction.nowMicros())) {
                return 0L;
            }
            header.numbers.put(holderNumber, token);
            header.numbers.put(untilNumber, transaction.nowMicros() + Times.micros(length));
            return header.version + 1;
        });
        if (epoch == 0) {
            epoch = heldAt;
        }
        long held = epoch;
        if (heldAt != 0 && epochOfShards != held) {
            for (Shard shard : shards) {
                shard.transact(
                        true,
                        (transaction, task) ->
                                transaction.evenWhenFull().header().numbers.merge(epochNumber, held, Math::max));
            }
            epochOfShards = held;
        }
        return heldAt != 0;
    }

    @Override
    public void release() {
        epochOfShards = 0;
        whileHeld(transaction -> {
            transaction.header().numbers.remove(holderNumber);
            transaction.header().numbers.remove(untilNumber);
        });
    }

    @Override
    public void reportSlotLag(List<Feed> feeds, long bytes) {
        whileHeld(transaction -> {
            for (Feed feed : feeds) {
                transaction.header().numbers.put(CounterNames.SLOT_LAG + feed.name(), bytes);
                transaction.header().numbers.put(CounterNames.SLOT_LAG_AT + feed.name(), transaction.nowMicros());
            }
        });
    }

    @Override
    public Map<String, String> checkpoint() {
        return state.lead().amend(SourceCheckpoints::read).getOrDefault(name, Map.of());
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs, Map<String, String> checkpoint) {
        if (!shards.isEmpty() || inputs.isEmpty()) {
            CompletableFuture<Void> published = state.ingest(
                    inputs,
                    (transaction, isLast) ->
                            epochOfShards != 0 && transaction.header().number(epochNumber) == epochOfShards);
            if (!whileHeld(transaction -> SourceCheckpoints.write(transaction, name, checkpoint))) {
                throw new Lost();
            }
            return published;
        }
        return state.ingest(inputs, (transaction, isLast) -> {
            if (isHeld(transaction) && isLast) {
                SourceCheckpoints.write(transaction, name, checkpoint);
            }
            return isHeld(transaction);
        });
    }

    private boolean whileHeld(Consumer<Transaction> change) {
        return state.lead().amend(transaction -> {
            boolean held = isHeld(transaction);
            if (held) {
                change.accept(transaction);
            }
            return held;
        });
    }

    private boolean isHeld(Transaction transaction) {
        return transaction.header().number(holderNumber) == token;
    }
}
