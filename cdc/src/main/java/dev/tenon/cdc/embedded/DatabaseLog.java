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

/** One capture's dealings with its database. One thread uses it. */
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

    /** For all but the reading. */
    static DatabaseLog open(Capture capture, String trial) {
        return open(capture, trial, RequiredColumns.DECLARED);
    }

    /** The holder of the capture's lease, for whom the database is changed. */
    interface Holder {
        CaptureCheckpoint progress();

        void saveCheckpoint(Map<String, String> checkpoint);

        /** Called all through a long wait. It throws to end the wait. */
        void checkWanted();

        void warn(String message);
    }

    /**
     * The rows that some tables had at one place in the log.
     *
     * @param checkpoint what else is stored with that place
     * @param timeMicros by the database's clock
     * @param rows null if no table is read
     * @param blocksOthers whether a statement waits for the snapshot's locks, and so has the table's writers wait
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

    /** Changes nothing in the database. */
    Inspection inspect();

    /** Differs from the one before whenever {@link #inspect} might. It is cheap. */
    String version();

    /** Why the log cannot be read on from the stored place, as far as that can be told without reading it. */
    Optional<String> gap(Supplier<CaptureCheckpoint> stored);

    /** What only a state that has begun to read leaves in the database, if this state did not leave it. */
    Optional<String> traceOfOtherState(CaptureCheckpoint progress);

    /** Ends what earlier holders have left running. */
    void takeOver(Holder holder);

    /** Takes back whatever of Tenon's, by the latest inspection, makes the database refuse its application's writes. */
    void withdraw();

    /** Makes what the reading needs, by the latest inspection. Returns whether that has changed anything. */
    boolean prepare(Holder holder);

    /** Whether a partition or child that is new to a feed may have had rows before its changes were logged. */
    boolean broughtRows(Feed feed, String member);

    /** Whether two rows of a table agree in these columns. */
    boolean hasSecondRows(DatabaseTable table, List<String> columns, Runnable checkWanted);

    /** Starts to read the changes of some feeds from a place. The history grows as it reads. */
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

    /** By the database's clock. */
    long nowMicros();

    /** Empty where there is no slot. */
    OptionalLong slotLagBytes();

    ExternalResource.Leftovers leftovers(CaptureCheckpoint progress);

    /** Removes the state's own leftovers. */
    void remove(CaptureCheckpoint progress);

    /** The statements that do what {@link #remove} does. */
    String removal(CaptureCheckpoint progress);

    @Override
    void close();
}
