package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.core.spec.Feed;
import dev.tenon.engine.connector.ExternalResource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One capture's access to its database: inspection, snapshots, the log and heartbeats. It is not thread-safe. */
interface DatabaseLog extends AutoCloseable {
    /**
     * Connects.
     *
     * @param trial empty, or what tells a trial's slot from the pipeline's own
     */
    static DatabaseLog open(Capture capture, String trial, RequiredColumns needs) {
        SqlConnection sql = SqlConnection.connect(capture.address(), capture.options());
        try {
            return capture.address().isPostgres()
                    ? new PostgresLog(sql, capture, trial, needs)
                    : new MySqlLog(sql, capture, needs);
        } catch (RuntimeException failed) {
            sql.close();
            throw failed;
        }
    }

    /** Connects for a check or a clean-up, which need no pipeline to tell which columns are used. */
    static DatabaseLog open(Capture capture, String trial) {
        return open(capture, trial, RequiredColumns.DECLARED);
    }

    /** The holder of the capture's lease, for whom the database is changed. */
    interface Holder {
        CaptureCheckpoint progress();

        void saveCheckpoint(Map<String, String> checkpoint);

        /** Called repeatedly during a long wait. It throws to end the wait. */
        void checkWanted();

        void warn(String message);
    }

    /**
     * The rows that some tables had at one offset in the log.
     *
     * @param checkpoint further entries to store with that offset
     * @param timeMicros the snapshot's time by the database's clock
     * @param rows null if no table is read
     * @param blocksOthers whether a statement waits for the snapshot's locks, and so blocks the table's writers
     */
    record Snapshot(
            LogOffset place,
            Map<String, String> checkpoint,
            long timeMicros,
            @Nullable DebeziumTask rows,
            BooleanSupplier blocksOthers)
            implements AutoCloseable {
        @Override
        public void close() {
            if (rows != null) {
                rows.close();
            }
        }
    }

    /** Inspects the server's settings and the tables, without changing anything. */
    Inspection inspect();

    /** Returns a cheap digest of the catalog, which changes whenever the result of {@link #inspect} might. */
    String version();

    /** Returns why the log cannot be read from the stored offset, as far as that shows without reading it. */
    Optional<String> gap(Supplier<CaptureCheckpoint> stored);

    /** Returns the statement that removes another state's replication slot, if one has this capture's name. */
    Optional<String> traceOfOtherState(CaptureCheckpoint progress);

    /** Ends the sessions that earlier holders of the lease have left running. */
    void takeOver(Holder holder);

    /** Undoes any of Tenon's setup that, by the latest inspection, makes the database refuse application writes. */
    void withdraw();

    /** Creates what the latest inspection found missing. Returns whether the database must be inspected again. */
    boolean prepare(Holder holder);

    /** Whether a partition or child that is new to a feed may have had rows before its changes were logged. */
    boolean broughtRows(Feed feed, String member);

    /** Whether two rows of a table agree in these columns. */
    boolean hasSecondRows(DatabaseTable table, List<String> columns, Runnable checkWanted);

    /** Starts to read the changes of some feeds from an offset. New DDL is appended to {@code history}. */
    DebeziumTask stream(
            LogOffset place,
            List<Feed> feeds,
            Map<String, CaptureCheckpoint.Followed> followed,
            List<String> history,
            Holder holder);

    /** Starts to read some feeds' tables. */
    Snapshot snapshot(List<Feed> feeds, Holder holder);

    /** Writes a heartbeat to the log. */
    void beat(long number);

    /** Returns the current time by the database's clock. */
    long nowMicros();

    /** Returns how far the replication slot is behind the log's end, or empty if there is no slot. */
    OptionalLong slotLagBytes();

    ExternalResource.Leftovers leftovers(CaptureCheckpoint progress);

    /** Removes what this state has created in the database. */
    void remove(CaptureCheckpoint progress);

    /** The statements that do what {@link #remove} does. */
    String removal(CaptureCheckpoint progress);

    @Override
    void close();
}
