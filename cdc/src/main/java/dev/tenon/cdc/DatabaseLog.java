package dev.tenon.cdc;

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
abstract sealed class DatabaseLog implements AutoCloseable permits PostgresLog, MySqlLog {
    final SqlConnection sql;
    final Capture capture;
    final RequiredColumns needs;

    DatabaseLog(SqlConnection sql, Capture capture, RequiredColumns needs) {
        this.sql = sql;
        this.capture = capture;
        this.needs = needs;
    }

    /** Connects. {@code trial} is empty, or tells a trial's slot from the pipeline's own. */
    static DatabaseLog open(Capture capture, String trial, RequiredColumns needs) {
        SqlConnection sql = SqlConnection.connect(capture);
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
    static DatabaseLog open(Capture capture) {
        return open(capture, "", RequiredColumns.DECLARED);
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
            LogOffset logOffset,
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
    abstract Inspection inspect();

    /** Returns a cheap digest of the catalog, which changes whenever the result of {@link #inspect} might. */
    abstract String version();

    /** Returns why the log cannot be read from the stored offset, as far as that shows without reading it. */
    abstract Optional<String> gap(Supplier<CaptureCheckpoint> stored);

    /** Returns the statement that removes another state's replication slot, if one has this capture's name. */
    Optional<String> foreignSlotRemoval(CaptureCheckpoint progress) {
        // A MySQL heartbeat row proves nothing, since a trial writes the same one.
        return Optional.empty();
    }

    /** Ends the sessions that earlier holders of the lease have left running. */
    void takeOver(CaptureCommitter commits) {}

    /** Undoes any of Tenon's setup that, by the latest inspection, makes the database refuse application writes. */
    void withdraw() {}

    /** Creates what the latest inspection found missing. Returns whether the database must be inspected again. */
    abstract boolean prepare(CaptureCommitter commits);

    /** Whether a partition or child that is new to a feed may have had rows before its changes were logged. */
    boolean broughtRows(Feed feed, String member) {
        return true;
    }

    /** Whether two rows of a table have the same values, none of them NULL, in these columns. */
    boolean hasSecondRows(DatabaseTable table, List<String> columns, Runnable checkCancelled) {
        // Values are compared as text or bytes, since Tenon distinguishes keys that a collation treats as equal.
        String cast = capture.address().isPostgres() ? "%s::text" : "CAST(%s AS BINARY)";
        List<String> values = columns.stream()
                .map(capture.address()::quote)
                .map(cast::formatted)
                .toList();
        String query = "SELECT 1 FROM %s WHERE %s IS NOT NULL GROUP BY %s HAVING count(*) > 1 LIMIT 1"
                .formatted(table.quotedName(), String.join(" IS NOT NULL AND ", values), String.join(", ", values));
        return !sql.awaitRows(query, checkCancelled).isEmpty();
    }

    /** Starts to read the changes of the followed feeds from an offset. New DDL is appended to {@code history}. */
    abstract DebeziumTask stream(
            LogOffset logOffset, CapturedFeeds captured, List<String> history, CaptureCommitter commits);

    abstract Snapshot snapshot(List<Feed> feeds, CaptureCommitter commits);

    abstract void writeHeartbeat(long number);

    /** Returns the current time by the database's clock. */
    abstract long nowMicros();

    /** Returns how far the replication slot is behind the log's end, or empty if there is no slot. */
    OptionalLong slotLagBytes() {
        return OptionalLong.empty();
    }

    abstract ExternalResource.Leftovers leftovers(CaptureCheckpoint progress);

    /** Removes what this state has created in the database. */
    abstract void remove(CaptureCheckpoint progress);

    /** The statements that do what {@link #remove} does. */
    abstract String removal(CaptureCheckpoint progress);

    @Override
    public void close() {
        sql.close();
    }
}
