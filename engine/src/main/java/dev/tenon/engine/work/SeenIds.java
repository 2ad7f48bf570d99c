package dev.tenon.engine.work;

import dev.tenon.engine.format.Layout;
import dev.tenon.engine.header.Header;
import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.time.DelayLine;
import dev.tenon.join.time.Lateness;
import dev.tenon.join.time.Times;
import java.util.List;

/** The digests of the events that have come, kept until a repeat would be late and {@code deduplicate} has gone by. */
final class SeenIds {
    static final String BUFFER = "ids";

    private final Buffer buffer;
    private final long keepMicros;
    private final Lateness lateness;

    SeenIds(Pipeline pipeline, Lateness lateness) {
        this.keepMicros = Times.micros(pipeline.deduplicate());
        this.buffer = new Buffer(BUFFER, Layout.EMPTY, false, keepMicros);
        this.lateness = lateness;
    }

    Buffer buffer() {
        return buffer;
    }

    /** Ids whose TTL has run out are simply forgotten. */
    void forgetIfExpired(Transaction transaction) {
        if (transaction.nowMicros() >= transaction.header().expiresAt + keepMicros) {
            buffer.clear();
        }
    }

    void fetch(Transaction transaction, long[] digests) {
        buffer.prepare(transaction, digests, arrival(transaction));
    }

    /** Remembers a fetched digest; returns false if it has been seen before. */
    boolean add(Transaction transaction, long digest) {
        boolean isNew = !buffer.holds(digest, Times.BEGINNING, Times.END);
        if (isNew) {
            buffer.addDigest(digest, arrival(transaction));
        }
        return isNew;
    }

    /** Notes how far event time had got with the ids so far, once a batch's rows have been accepted. */
    void checkpoint(Transaction transaction) {
        Header header = transaction.header();
        header.seenIds.add(arrival(transaction), header.greatestTime(), keepMicros);
    }

    /** Returns false if more is due than the transaction has room for. */
    boolean sweep(Transaction transaction) {
        Header header = transaction.header();
        long arrivedBy = transaction.nowMicros() - Math.max(1, keepMicros);
        DelayLine.Sample ripe = header.seenIds.takeRipe(sample -> sample.at() <= arrivedBy
                && (sample.value() == Times.BEGINNING || lateness.allLateUpTo(sample.value(), header.watermark)));
        return buffer.sweep(transaction, ripe == null ? Times.BEGINNING : ripe.at() + 1, null);
    }

    /** When the clock next lets ids go. Those that it has let go already wait for the watermark. */
    long nextSweepMicros(Transaction transaction) {
        return transaction.header().seenIds.samples().stream()
                .mapToLong(sample -> sample.at() + Math.max(1, keepMicros))
                .filter(due -> due > transaction.nowMicros())
                .min()
                .orElse(Times.END);
    }

    /** After every checkpoint, even if the clock stands still or steps back, so that none speaks for a later id. */
    private long arrival(Transaction transaction) {
        List<DelayLine.Sample> samples = transaction.header().seenIds.samples();
        long afterLast = samples.isEmpty()
                ? buffer.keepFrom()
                : samples.get(samples.size() - 1).at() + 1;
        return Math.max(transaction.nowMicros(), afterLast);
    }
}
