package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.WatermarkAlignment;
import dev.tenon.state.Clock;
import dev.tenon.state.header.LastRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One feed's position in a partition that this replica reads, with the records fetched but not yet committed. */
final class PartitionSplit implements WatermarkAlignment.Aligned {
    private record Decoded(Input input, LastRecord place, int bytes) {}

    private final TopicFeed topic;
    private final TopicPartition partition;
    private final Split split;
    private final Queue<ConsumerRecord<byte[], byte[]>> records = new ArrayDeque<>();
    /** Decoded records, which precede {@link #records}. Their raw forms are dropped to spare the garbage collector. */
    private final List<Decoded> decoded = new ArrayList<>();

    private int taken;
    private long waitingBytes;
    private long takenBytes;
    private long committed;
    private long given;
    private long fetched;
    private long end;
    private long reached = Times.BEGINNING;

    /** The last record before {@link #committed}, where that is known. */
    private @Nullable LastRecord lastCommitted;

    /** Whether a table has rows that a tombstone among the offsets still to be fetched could delete. */
    private boolean awaitsTombstones;

    /** Where the latest fetch with a hole (offsets without records) ended, and when it was made. */
    private long holeEnd;

    private long holeMicros;

    PartitionSplit(TopicFeed topic, TopicPartition partition, Status status, long committed) {
        this.topic = topic;
        this.partition = partition;
        this.split = topic.split(status, partition);
        this.awaitsTombstones = topic.feed() instanceof Table table
                && (committed > 0 || status.table(table).isLoaded());
        this.committed = committed;
        this.given = committed;
        this.fetched = committed;
        LastRecord last = status.feed(topic.feed()).lastRecords().get(split.name());
        this.lastCommitted = last != null && last.nextOffset() == committed ? last : null;
    }

    TopicFeed topic() {
        return topic;
    }

    TopicPartition partition() {
        return partition;
    }

    long committed() {
        return committed;
    }

    /** The greatest event time given so far. */
    long reached() {
        return reached;
    }

    /** Returns the end of time for a partition that is caught up, so that it holds no other back. */
    @Override
    public long positionMicros() {
        return waiting() > 0 || hasUnfetched() ? reached : Times.END;
    }

    @Override
    public boolean isReady() {
        return waiting() > 0;
    }

    /** Returns how many records are buffered and not yet in the batch. */
    int waiting() {
        return records.size() + decoded.size() - taken;
    }

    long waitingBytes() {
        return waitingBytes;
    }

    private static int sizeOf(ConsumerRecord<byte[], byte[]> record) {
        return Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
    }

    /** Whether the broker is known to have more. */
    boolean hasUnfetched() {
        return fetched < end;
    }

    long fetched() {
        return fetched;
    }

    /** Buffers the new records. The consumer's {@code position} also passes transaction markers and aborted records. */
    void fetched(List<ConsumerRecord<byte[], byte[]>> more, long position) {
        if (position <= fetched) {
            return;
        }
        int before = records.size();
        for (ConsumerRecord<byte[], byte[]> record : more) {
            if (record.offset() >= fetched) {
                records.add(record);
                waitingBytes += sizeOf(record);
            }
        }
        if (awaitsTombstones && records.size() - before < position - fetched) {
            holeEnd = position;
            holeMicros = Clock.SYSTEM.nowMicros();
        }
        awaitsTombstones = topic.feed() instanceof Table;
        fetched = position;
    }

    /** Returns when a table's split last fetched offsets without records, unless it has committed past them. */
    OptionalLong holeFoundMicros() {
        return committed < holeEnd ? OptionalLong.of(holeMicros) : OptionalLong.empty();
    }

    /** Whether the state still has this split's commits, which it does not after a reset or once a reload begins. */
    boolean isCurrent(Status status) {
        Long stored = topic.committed(status, partition);
        return stored != null && stored >= committed && split.equals(topic.split(status, partition));
    }

    /** Begins a batch, from what the state has now. */
    void begin(Status status) {
        reached = topic.reached(status, partition);
        end = topic.ends().known().getOrDefault(partition, 0L);
        taken = 0;
        waitingBytes += takenBytes;
        takenBytes = 0;
        given = committed;
    }

    Input take(long nowMicros) {
        if (taken == decoded.size()) {
            ConsumerRecord<byte[], byte[]> record = records.element();
            decoded.add(new Decoded(topic.records().decode(split, record), LastRecords.of(record), sizeOf(record)));
            records.remove();
        }
        Decoded next = decoded.get(taken++);
        waitingBytes -= next.bytes();
        takenBytes += next.bytes();
        given = Math.max(given, next.place().nextOffset());
        reached = Math.max(reached, timeOf(next.input(), nowMicros));
        return next.input();
    }

    /**
     * Returns the input that ends this split's part of a batch. It moves the offset past those that have no visible
     * record, and names the last record.
     */
    Optional<Input> advance() {
        given = waiting() > 0 ? given : Math.max(given, fetched);
        if (given == committed) {
            return Optional.empty();
        }
        LastRecord last = lastGiven();
        return Optional.of(new Input.Advance(topic.feed(), split, given, last == null ? null : last.readTo(given)));
    }

    private @Nullable LastRecord lastGiven() {
        return taken == 0 ? lastCommitted : decoded.get(taken - 1).place();
    }

    void commit() {
        lastCommitted = lastGiven();
        decoded.subList(0, taken).clear();
        taken = 0;
        takenBytes = 0;
        committed = given;
    }

    private static long timeOf(Input input, long nowMicros) {
        if (input instanceof Input.StreamRow row
                && row.feed().time().isPresent()
                && row.values()[row.feed().time().getAsInt()] instanceof Long time) {
            return time <= nowMicros
                            || time - nowMicros <= Times.micros(row.feed().maxAhead())
                    ? time
                    : Times.BEGINNING;
        }
        return input instanceof Input.Change change && change.change() instanceof TableChange.Upsert upsert
                ? Math.min(nowMicros, upsert.time().orElse(Times.BEGINNING))
                : Times.BEGINNING;
    }
}
