package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Table;
import dev.tenon.state.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A capture's replication slot in PostgreSQL. It drops none that the state has not made. */
final class ReplicationSlot implements AutoCloseable {
    /** Leaves room for the rest of a name in PostgreSQL's 63 bytes. */
    private static final int PIPELINE_CHARS = 40;

    private static final int RELEASE_TRIES = 100;
    private static final long RELEASE_PAUSE_MICROS = 50_000;
    private static final long QUIET_MICROS = 5_000_000;
    private static final String OF_SLOT =
            " FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()";

    private static final String NO_TIMEOUTS =
            "SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0";

    /** A snapshot that other sessions can import, and the log position at which the changes after it begin. */
    record Exported(String snapshot, long position) {}

    private final SqlConnection sql;
    private final Capture capture;
    private final boolean isTrial;
    private final String ownName;
    private final String name;
    private final boolean isTemporary;
    private @Nullable SqlConnection exporter;

    ReplicationSlot(SqlConnection sql, Capture capture, String trial) {
        this.sql = sql;
        this.capture = capture;
        this.isTrial = !trial.isEmpty();
        // Slot names are shared by all of a server's databases, so the name includes a digest of the database's name.
        String pipeline = capture.pipeline().replace('-', '_');
        this.ownName = "tenon_%s_%06x"
                .formatted(
                        pipeline.substring(0, Math.min(pipeline.length(), PIPELINE_CHARS)),
                        Digests.of(capture.pipeline() + " " + capture.name()) & 0xffffff);
        this.name = isTrial ? ownName + "_t" + trial : capture.options().getOrDefault("slot.name", ownName);
        // A temporary slot ends with its connection. A table then only needs a snapshot, but a source loses its offset.
        this.isTemporary = isTrial && (isUnbounded() || capture.feeds().stream().allMatch(Table.class::isInstance));
    }

    String name() {
        return name;
    }

    /** The name that the pipeline's slot and publication have unless an option gives another. */
    String ownName() {
        return ownName;
    }

    boolean isTrial() {
        return isTrial;
    }

    /** Reports what prevents a snapshot. Each snapshot needs a slot, in addition to any that is already being read. */
    void check(Consumer<String> report) {
        boolean exists = exists();
        boolean mayFillDisk = capture.feeds().stream().map(Capture::tableOf).anyMatch(DatabaseTable::slotMayFillDisk);
        if (!exists && !isTemporary && !mayFillDisk && isUnbounded()) {
            report.accept(
                    "max_slot_wal_keep_size is unlimited, so while the pipeline is stopped its replication slot would keep the log until the disk is full; choose a size that the disk can spare, and run:\n  ALTER SYSTEM SET max_slot_wal_keep_size = '10GB';\n  SELECT pg_reload_conf();\n  or accept that risk with slot-may-fill-disk: true");
        }
        long others = Long.parseLong(sql.value(
                "SELECT count(*) FROM pg_replication_slots WHERE slot_name NOT IN (?, ?)", name, exportingName()));
        if (others + (exists || isTemporary ? 2 : 1) > Long.parseLong(sql.value("SHOW max_replication_slots"))) {
            report.accept(
                    "no replication slot is free for a snapshot; drop one, or run this, and restart the server:\n  ALTER SYSTEM SET max_replication_slots = %d;"
                            .formatted(others + 10));
        }
        if (sql.isTrue(
                "SELECT database IS DISTINCT FROM current_database() OR plugin <> 'pgoutput' FROM pg_replication_slots WHERE slot_name = ?",
                name)) {
            report.accept(
                    "the replication slot %s is not one of pgoutput in this database\n  name another with the option slot.name"
                            .formatted(name));
        }
    }

    /** Returns why the slot cannot give the log from the stored offset, if it cannot. */
    Optional<String> gap(Supplier<CaptureCheckpoint> stored) {
        List<List<String>> found = sql.rows("""
                SELECT wal_status = 'lost', coalesce(confirmed_flush_lsn - '0/0', 0) FROM pg_replication_slots
                WHERE slot_name IN (?, ?) AND database = current_database() ORDER BY 2""", name, isTemporary && exporter != null ? exportingName() : name);
        // A reader stores an offset before it confirms it, so the state must be read after the slot.
        LogOffset logOffset = stored.get().logOffset().orElse(null);
        if (logOffset == null) {
            return Optional.empty();
        } else if (found.isEmpty()) {
            return Optional.of("the replication slot " + name + " has gone");
        } else if (found.get(0).get(0).equals("t")) {
            return Optional.of(
                    "the replication slot " + name + " fell further behind than max_slot_wal_keep_size allows");
        } else if (Long.parseLong(sql.value("SELECT pg_current_wal_lsn() - '0/0'")) < logOffset.position()) {
            return Optional.of(
                    "its log ends before the place that had been read: the database has been restored, or another server has taken its place");
        }
        return logOffset.position() > 0 && Long.parseLong(found.get(0).get(1)) > logOffset.position()
                ? Optional.of("the replication slot " + name + " has been read further than this state knows")
                : Optional.empty();
    }

    /** Whether another state made the slot. One named by {@code slot.name} may be hand-made, and is read as it is. */
    boolean isOfOtherState(CaptureCheckpoint progress) {
        return name.equals(ownName) && exists() && !isMadeBy(progress);
    }

    boolean isMadeBy(CaptureCheckpoint progress) {
        return isTrial || progress.slotMadeOn(server()).equals(Optional.of(name));
    }

    /** The slot that the state has made, if it is there. Its name may be one that the options no longer give. */
    Optional<String> madeBy(CaptureCheckpoint progress) {
        return (isTrial ? Optional.of(name) : progress.slotMadeOn(server()))
                .filter(made -> sql.isTrue("SELECT true" + OF_SLOT, made));
    }

    /** Ends the sessions of the state's earlier readers. An open snapshot of theirs would hold locks. */
    void takeOver(CaptureCommitter commits) {
        if (isTrial) {
            sql.rows("SELECT pg_try_advisory_lock(hashtext(?))", name);
        }
        sql.rows(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ? AND usename = current_user",
                sessionName(commits.progress()));
        awaitRelease(name, commits.progress().logOffset().isPresent() || isMadeBy(commits.progress()));
        madeBy(commits.progress()).ifPresent(made -> commits.saveCheckpoint(CaptureCheckpoint.ofSlot(made, server())));
    }

    static String sessionName(CaptureCheckpoint progress) {
        return "tenon-" + progress.id();
    }

    /** Exports a snapshot by creating the capture's slot or a temporary one, which waits for every open transaction. */
    Exported export(CaptureCommitter commits) {
        close();
        CaptureCheckpoint progress = commits.progress();
        boolean existed = exists();
        madeBy(progress)
                .filter(made -> !isTemporary
                        && (!made.equals(name) || progress.logOffset().isEmpty()))
                .ifPresent(this::drop);
        if (sql.isTrue("SELECT wal_status = 'lost'" + OF_SLOT, name)) {
            throw DatabaseError.lasting(
                    "%s: the replication slot %s has lost its log, and Tenon did not make it; drop it, and Tenon makes another:\n  %s"
                            .formatted(capture.address(), name, removal(name)));
        }
        boolean isLasting = !isTemporary && !exists();
        if (isLasting && !(existed && isMadeBy(progress))) {
            // The slot is recorded before it is created, since an unrecorded slot is taken for that of a lost state.
            commits.saveCheckpoint(CaptureCheckpoint.ofSlot(name, server()));
        } else if (!isLasting) {
            awaitRelease(exportingName(), true);
        }
        SqlConnection session = SqlConnection.connect(
                capture.address(),
                capture.options(),
                Map.of(
                        "replication", "database",
                        "preferQueryMode", "simple",
                        "assumeMinServerVersion", "14",
                        "ApplicationName", sessionName(progress)));
        exporter = session;
        session.run(NO_TIMEOUTS);
        String failover = "true".equals(capture.options().get("slot.failover"))
                        && Integer.parseInt(sql.value("SHOW server_version_num")) >= 170_000
                ? " (FAILOVER)"
                : "";
        long warnAt = Clock.SYSTEM.nowMicros() + QUIET_MICROS;
        Runnable whileWaiting = () -> {
            commits.checkCancelled();
            if (Clock.SYSTEM.nowMicros() > warnAt) {
                commits.warnOfOpenTransactions();
            }
        };
        String creation = isLasting
                ? "%s LOGICAL pgoutput%s".formatted(sql.quote(name), failover)
                : "%s TEMPORARY LOGICAL pgoutput".formatted(sql.quote(exportingName()));
        List<String> made = session.awaitRows("CREATE_REPLICATION_SLOT " + creation, whileWaiting)
                .get(0);
        return new Exported(made.get(2), Long.parseLong(sql.value("SELECT ?::pg_lsn - '0/0'", made.get(1))));
    }

    /** Called once the snapshot is imported. A temporary slot stays open until its reader has copied it. */
    void imported() {
        if (isTemporary) {
            // Any statement ends the transaction that has exported the snapshot.
            requireNonNull(exporter).run("SELECT");
        } else {
            close();
        }
    }

    /** Returns the statement that the reading session must run first. Only its creator can read a temporary slot. */
    Optional<String> beforeReading() {
        awaitRelease(name, true);
        return isTemporary
                ? Optional.of(
                        "SELECT pg_copy_logical_replication_slot('%s', '%s', true)".formatted(exportingName(), name))
                : Optional.empty();
    }

    OptionalLong lagBytes() {
        String bytes = sql.value("SELECT pg_current_wal_lsn() - confirmed_flush_lsn" + OF_SLOT, name);
        return bytes.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Math.max(0, Long.parseLong(bytes)));
    }

    /** The slots and publications of trials that were killed. A trial holds an advisory lock on its name. */
    List<String> orphanedTrials() {
        return sql.column("""
                SELECT name FROM (SELECT slot_name AS name FROM pg_replication_slots WHERE database = current_database()
                  UNION SELECT pubname FROM pg_publication) names WHERE name ~ ? AND name <> ?""", "^" + ownName + "_t[0-9a-f]{6}$", name).stream()
                .filter(trial -> sql.isTrue("SELECT pg_try_advisory_xact_lock(hashtext(?))", trial))
                .toList();
    }

    /** Drops a trial's slot, first ending its reader, which may not have noticed yet that the trial is over. */
    void evictAndDrop(String slot) {
        sql.rows("SELECT pg_terminate_backend(active_pid)" + OF_SLOT, slot);
        drop(slot);
    }

    void drop(String slot) {
        awaitRelease(slot, false);
        sql.rows("SELECT pg_drop_replication_slot(slot_name)" + OF_SLOT, slot);
    }

    static String removal(String slot) {
        return "SELECT pg_drop_replication_slot('%s');".formatted(slot.replace("'", "''"));
    }

    private void awaitRelease(String slot, boolean mayPass) {
        for (int tries = 0; tries < RELEASE_TRIES; tries++) {
            if (sql.value("SELECT active_pid" + OF_SLOT, slot).isEmpty()) {
                return;
            }
            Clock.SYSTEM.sleep(RELEASE_PAUSE_MICROS);
        }
        String message =
                "%s: the replication slot %s is in use\n  stop the other pipeline called %s that reads this database, or rename one of them"
                        .formatted(capture.address(), slot, capture.pipeline());
        throw new DatabaseError(message, mayPass);
    }

    boolean exists() {
        return sql.isTrue("SELECT true" + OF_SLOT, name);
    }

    private boolean isUnbounded() {
        return sql.isTrue("SELECT current_setting('max_slot_wal_keep_size', true) = '-1'");
    }

    /** Returns the server's id, or empty if the host hides it. A restored copy or promoted standby keeps the id. */
    private String server() {
        return sql.isTrue("SELECT has_function_privilege('pg_control_system()', 'EXECUTE')")
                ? sql.value("SELECT system_identifier FROM pg_control_system()")
                : "";
    }

    private String exportingName() {
        return (isTrial ? name : ownName) + "_s";
    }

    /** Ends the session that has exported a snapshot, and with it a temporary slot. */
    @Override
    public void close() {
        if (exporter != null) {
            exporter.close();
            exporter = null;
        }
    }
}
