package dev.tenon.engine.work;

import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.PartnerScan;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.step.Kept;
import dev.tenon.join.step.Key;
import dev.tenon.join.step.Row;
import dev.tenon.join.step.TimeBuffer;
import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A stored buffer as an operator sees it, in the transaction that is running. */
record StoredBuffer(Buffer buffer, Supplier<Transaction> transaction) implements TimeBuffer {
    @Override
    public boolean isEmpty() {
        return buffer.rows() == 0;
    }

    @Override
    public long keepFrom() {
        return buffer.keepFrom();
    }

    @Override
    public void reopen() {
        buffer.reopen();
    }

    @Override
    public boolean isCached() {
        return buffer.isWhole();
    }

    @Override
    public void open(int rows, long time) {
        buffer.open(transaction.get(), rows, time);
    }

    @Override
    public void wantToAdd(long digest) {
        buffer.wantToAdd(digest);
    }

    @Override
    public void wantIndex(long digest, long from, long to) {
        buffer.wantHeads(digest, from, to);
    }

    @Override
    public void wantRows(long digest, long from, long to) {
        buffer.wantChunks(transaction.get(), digest, from, to);
    }

    @Override
    public boolean isHot(long digest, long from, long to) {
        return buffer.isCrowded(transaction.get(), digest, from, to);
    }

    @Override
    public void find(long digest, long from, long to, List<Kept> found) {
        buffer.find(digest, from, to, found);
    }

    @Override
    public long scan(long digest, long from, long to, long position, boolean mayPause, Predicate<Kept> visitor) {
        return new PartnerScan(buffer, transaction.get(), digest, from, to).visit(position, mayPause, visitor);
    }

    @Override
    public void add(long digest, long time, Row row, boolean matched) {
        buffer.add(digest, time, row, matched);
    }

    @Override
    public boolean reserve(Supplier<@Nullable Key> key) {
        return buffer.takeRoom(transaction.get(), key);
    }

    @Override
    public boolean expire(long before, @Nullable ObjLongConsumer<Row> unmatched) {
        return buffer.sweepWithTimes(transaction.get(), before, unmatched);
    }
}
