package dev.tenon.state.keyed;

import dev.tenon.core.expr.Failures;
import dev.tenon.state.Store;
import dev.tenon.state.header.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The work between a load and a commit: the header as it will be, the reads still to make, and the writes so far. */
public class StateTransaction {
    private final Store store;
    private final long loadedVersion;
    private final long stateVersion;
    private final Header header;
    private final long nowMicros;
    private final int maxRows;
    private final Tuning tuning;
    private final Failures failures = new Failures();
    private final List<Store.Read> reads = new ArrayList<>();
    private final List<Consumer<List<byte @Nullable []>>> readers = new ArrayList<>();
    private final List<Store.Write> writes = new ArrayList<>();
    private long heldBytes;
    private long readBytes;
    private int rowsToSweep;
    private int rowsSwept;
    private boolean evenWhenFull;

    public StateTransaction(
            Store store,
            long loadedVersion,
            long stateVersion,
            Header header,
            long nowMicros,
            int maxRows,
            Tuning tuning) {
        this.store = store;
        this.loadedVersion = loadedVersion;
        this.stateVersion = stateVersion;
        this.header = header;
        this.nowMicros = nowMicros;
        this.maxRows = maxRows;
        this.rowsToSweep = maxRows;
        this.tuning = tuning;
    }

    public Header header() {
        return header;
    }

    public long loadedVersion() {
        return loadedVersion;
    }

    /** The state version that the commit will leave. */
    public long stateVersion() {
        return stateVersion;
    }

    public long nowMicros() {
        return nowMicros;
    }

    /** How many inputs to take, or rows to sweep. */
    public int maxRows() {
        return maxRows;
    }

    public void sweepAtMost(int rows) {
        rowsToSweep = Math.min(rowsToSweep, rows);
    }

    public Failures failures() {
        return failures;
    }

    public List<Store.Write> writes() {
        return writes;
    }

    /** Lets the commit proceed when the store is out of memory. It is for work that allows memory to be freed. */
    public StateTransaction evenWhenFull() {
        evenWhenFull = true;
        return this;
    }

    public boolean goesOnWhenFull() {
        return evenWhenFull;
    }

    /** Queues a read for the next {@link #fetch}. */
    public void request(Store.Read read, Consumer<List<byte @Nullable []>> reader) {
        reads.add(read);
        readers.add(reader);
    }

    /** Makes all queued reads in one round trip. */
    public void fetch() {
        if (reads.isEmpty()) {
            return;
        }
        List<List<byte @Nullable []>> values = store.load(loadedVersion, List.copyOf(reads));
        if (values == null) {
            throw new TransactionAbort(TransactionAbort.Reason.CONFLICT, "");
        }
        for (int i = 0; i < values.size(); i++) {
            readers.get(i).accept(values.get(i));
        }
        reads.clear();
        readers.clear();
    }

    /** Reads fields of a map at once, in one round trip with the queued reads. See {@link Store.Read}. */
    public List<byte @Nullable []> read(String map, List<byte[]> fields) {
        List<byte @Nullable []> values = new ArrayList<>();
        request(new Store.Read(map, fields), values::addAll);
        fetch();
        return values;
    }

    /** Returns a map's next few field names. A scan has no state version, so fetch the values separately. */
    public Store.Scanned scan(String map, String cursor) {
        return store.scan(map, cursor, Math.max(1, maxRows / 16));
    }

    /** Adds a write to the commit, unless it names no field. */
    public void write(Store.Write write) {
        if (!(write instanceof Store.Put put && put.fieldsAndValues().isEmpty())
                && !(write instanceof Store.Remove remove && remove.fields().isEmpty())) {
            writes.add(write);
        }
    }

    /** Whether the transaction is down to one row, so that the caller must spread that row's work over commits. */
    public boolean isIndivisible() {
        return maxRows == 1;
    }

    /** Whether work that can be deferred should stop now, to leave memory for downstream joins. */
    public boolean isFull() {
        return heldBytes > fetchLimitBytes();
    }

    long fetchLimitBytes() {
        return tuning.maxHeldBytes() / 4;
    }

    /** Counts bytes towards the memory limit. Past the limit, it aborts the transaction if that can still be split. */
    public void hold(long bytes) {
        heldBytes += bytes;
        if (heldBytes + readBytes > tuning.maxHeldBytes() && maxRows > 1) {
            throw new TransactionAbort(TransactionAbort.Reason.TOO_LARGE, "");
        }
    }

    /**
     * Like {@link #hold}, for what is read ahead of the work. It does not make the transaction {@link #isFull full},
     * because an operator would then stop before it had done anything, and again in each later commit.
     */
    void holdRead(long bytes) {
        readBytes += bytes;
        hold(0);
    }

    /** Whether twice as much work would have fitted too. */
    public boolean wasLight() {
        return heldBytes + readBytes < tuning.maxHeldBytes() / 3;
    }

    public Tuning tuning() {
        return tuning;
    }

    int rowsToSweep() {
        return rowsToSweep;
    }

    int rowsLeftToSweep() {
        return rowsToSweep - rowsSwept;
    }

    void swept(long rows) {
        rowsSwept += (int) rows;
    }

    boolean maySweepMore() {
        return rowsSwept < rowsToSweep && !isFull();
    }
}
