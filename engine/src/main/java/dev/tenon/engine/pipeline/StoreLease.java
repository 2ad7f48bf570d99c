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
 */
final class StoreLease implements Lease {
    /** Commits inputs, asking a guard in each transaction. */
    interface Ingester {
        CompletableFuture<Void> ingest(List<Input> inputs, IngestGuard guard);
    }

    private final String name;
    private final String holderNumber;
    private final String untilNumber;
    private final TransactionRunner runner;
    private final Ingester ingester;
    private final long token = TransactionRunner.newVersion();
    private volatile long epoch;

    StoreLease(String name, TransactionRunner runner, Ingester ingester) {
        this.name = name;
        this.holderNumber = "lease:" + name + ":holder";
        this.untilNumber = CounterNames.leaseEnd(name);
        this.runner = runner;
        this.ingester = ingester;
    }

    @Override
    public boolean hold(Duration length) {
        long heldAt = runner.transact(true, (transaction, task) -> {
                    Header header = transaction.evenWhenFull().header();
                    if (!isHeld(transaction) && (epoch != 0 || header.number(untilNumber) > transaction.nowMicros())) {
                        return 0L;
                    }
                    header.numbers.put(holderNumber, token);
                    header.numbers.put(untilNumber, transaction.nowMicros() + Times.micros(length));
                    return header.version + 1;
                })
                .value();
        if (epoch == 0) {
            epoch = heldAt;
        }
        return heldAt != 0;
    }

    /** Returns the epoch, which is greater than every earlier holder's, or zero until the lease has been held. */
    long epoch() {
        return epoch;
    }

    @Override
    public void release() {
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
        return runner.transact(
                        true,
                        (transaction, task) ->
                                SourceCheckpoints.read(transaction).getOrDefault(name, Map.of()))
                .value();
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs, Map<String, String> checkpoint) {
        if (inputs.isEmpty()) {
            if (!whileHeld(transaction -> SourceCheckpoints.write(transaction, name, checkpoint))) {
                throw new Lost();
            }
            return CompletableFuture.completedFuture(null);
        }
        return ingester.ingest(inputs, (transaction, isLast) -> {
            if (isHeld(transaction) && isLast) {
                SourceCheckpoints.write(transaction, name, checkpoint);
            }
            return isHeld(transaction);
        });
    }

    private boolean whileHeld(Consumer<Transaction> change) {
        return runner.transact(true, (transaction, task) -> {
                    boolean held = isHeld(transaction);
                    if (held) {
                        change.accept(transaction.evenWhenFull());
                    }
                    return held;
                })
                .value();
    }

    private boolean isHeld(Transaction transaction) {
        return transaction.header().number(holderNumber) == token;
    }
}
