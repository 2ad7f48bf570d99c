package dev.tenon.core.operator;

import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * State that keeps rows under a key's digest and a time, and lets them go by that time.
 *
 * <p>Reads are batched. First ask for the index of every key and {@link OperatorContext#fetch fetch}; then ask for
 * their rows and fetch again; then {@link #find} and {@link #add}, which make no round trip.
 */
public interface TimeBuffer {
    /** The position of a {@link #scan} that has seen every row. */
    long DONE = -1;

    long rows();

    /** Returns the time before which rows have expired and none may be added. */
    long keepFrom();

    /** Lets rows of any time be added again. */
    void reopen();

    /** Whether the whole buffer is in memory, so that nothing needs to be fetched. */
    boolean isCached();

    /** Prepares to add up to {@code rows} rows of about this time. Call it before {@link #wantToAdd}. */
    void open(int rows, long time);

    void wantToAdd(long digest);

    void wantIndex(long digest, long from, long to);

    void wantRows(long digest, long from, long to);

    /** Whether a key, whose index has been fetched, may have far more rows in a span than most keys have. */
    boolean isHot(long digest, long from, long to);

    /** Adds to {@code found} the rows in a time range that may have this key. The caller must compare the keys. */
    void find(long digest, long from, long to, List<BufferedRow> found);

    /**
     * Like {@link #find}, but fetches the rows a few at a time, from a position on. It stops when the visitor answers
     * false or, if it may pause, when the commit is full.
     *
     * @return where to go on, or {@link #DONE}
     */
    long scan(long digest, long from, long to, long position, boolean mayPause, Predicate<BufferedRow> visitor);

    void add(long digest, long time, Row row, boolean matched);

    /**
     * Reserves space for one row, or returns false if its key is at its limit. The key is computed only when the buffer
     * is large.
     */
    boolean reserve(Supplier<@Nullable Key> key);

    /**
     * Removes the rows before a time, as many as the commit has room for, and returns whether none is left.
     *
     * @param unmatched is given each removed row that was never matched, with its time; null if nobody needs them
     */
    boolean expire(long before, @Nullable ObjLongConsumer<Row> unmatched);
}
