package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.state.Clock;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Locks out the writers of MySQL tables for the few statements that pair a snapshot with its log offset. Writers also
 * queue behind a waiting lock, so each attempt waits a second at most, and the retries back off.
 */
final class TableLock {
    private static final long FIRST_LOCK_PAUSE_MICROS = 1_000_000;
    private static final long LONGEST_LOCK_PAUSE_MICROS = 30_000_000;
    private static final long NAP_MICROS = 50_000;

    private TableLock() {}

    static void during(Capture capture, List<DatabaseTable> tables, DatabaseLog.Holder holder, Runnable statements) {
        if (tables.isEmpty() || "none".equals(capture.options().get("snapshot.locking.mode"))) {
            statements.run();
            return;
        }
        for (long pause = FIRST_LOCK_PAUSE_MICROS; ; pause = Math.min(2 * pause, LONGEST_LOCK_PAUSE_MICROS)) {
            try (SqlConnection locker = SqlConnection.connect(capture.address(), capture.options())) {
                // The server ends the session of a process that freezes, and frees its lock.
                locker.run("SET SESSION lock_wait_timeout = 1, wait_timeout = 3");
                if (lock(locker, tables)) {
                    statements.run();
                    locker.run("UNLOCK TABLES");
                    return;
                }
            }
            holder.warn("%s waits to take a snapshot until the open transactions in %s have ended"
                    .formatted(capture.pipeline(), capture.address()));
            for (long slept = 0; slept < pause; slept += NAP_MICROS) {
                holder.checkWanted();
                Clock.SYSTEM.sleep(NAP_MICROS);
            }
        }
    }

    /** Returns false if the lock was not free in time. Without LOCK TABLES, it tries the global lock (RELOAD). */
    private static boolean lock(SqlConnection locker, List<DatabaseTable> tables) {
        String each = tables.stream()
                .map(table -> table.quotedName() + " READ")
                .distinct()
                .collect(Collectors.joining(", "));
        try {
            try {
                locker.run("LOCK TABLES " + each);
            } catch (DatabaseError error) {
                if (error.mayPass()) {
                    throw error;
                }
                locker.run("FLUSH TABLES WITH READ LOCK");
            }
            return true;
        } catch (DatabaseError error) {
            if (!error.mayPass() || !locker.isOpen()) {
                throw error;
            }
            return false;
        }
    }
}
