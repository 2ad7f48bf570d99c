package dev.tenon.engine.work;

import dev.tenon.engine.Input;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.header.BufferState;
import dev.tenon.engine.header.Definition;
import dev.tenon.engine.header.Header;
import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.Cached;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** What a transaction can do to a pipeline's state, under one definition of that state. */
public final class Work {
    private final Chain chain;
    private final SeenIds seenIds;
    private final Watermarks watermarks;
    private final Expiry expiry;
    private final List<Buffer> buffers = new ArrayList<>();
    private final List<Cached> copies = new ArrayList<>();

    Work(Pipeline pipeline, Definition definition, Watermarks watermarks) {
        this.chain = new Chain(pipeline, definition);
        this.seenIds = new SeenIds(pipeline, watermarks.lateness());
        this.watermarks = watermarks;
        this.expiry = new Expiry(pipeline);
        buffers.addAll(chain.buffers());
        buffers.add(seenIds.buffer());
        copies.addAll(buffers);
        copies.addAll(chain.tables());
    }

    /** How many stream rows are buffered. */
    public static long keptRows(Header header) {
        return sumOverJoins(header, BufferState::rows);
    }

    public static long keptBytes(Header header) {
        return sumOverJoins(header, BufferState::bytes);
    }

    public void ingest(Transaction transaction, List<Input> inputs) {
        if (keptRows(transaction.header()) == 0) {
            expiry.renew(transaction, buffers);
        }
        new Admission(transaction, chain, seenIds, watermarks.lateness()).admit(inputs);
    }

    /** See {@link Watermarks#advance}. */
    public void advance(
            Transaction transaction, Map<String, Watermarks.Reading> readings, long upSince, Predicate<Feed> admits) {
        watermarks.advance(transaction, readings, upSince, admits);
        expiry.renew(transaction, buffers);
    }

    /** Returns false if more is due than one transaction has room for. */
    public boolean sweep(Transaction transaction) {
        return chain.sweep(transaction, watermarks) && seenIds.sweep(transaction);
    }

    void follow(Header header) {
        buffers.forEach(buffer -> buffer.follow(header));
        chain.tables().forEach(table -> table.follow(header));
    }

    void begin(Transaction transaction) {
        String expired = expiry.problem(transaction.header(), transaction.nowMicros());
        if (expired != null) {
            throw new Refusal(Refusal.Reason.STOPPED, "the pipeline has stopped: " + expired);
        }
        seenIds.forgetIfExpired(transaction);
    }

    List<Cached> copies() {
        return copies;
    }

    private static long sumOverJoins(Header header, ToLongFunction<BufferState> measure) {
        long sum = 0;
        for (Map.Entry<String, BufferState> buffer : header.buffers.entrySet()) {
            sum += buffer.getKey().equals(SeenIds.BUFFER) ? 0 : measure.applyAsLong(buffer.getValue());
        }
        return sum;
    }
}
