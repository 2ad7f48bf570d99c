package dev.tenon.cdc;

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
    private static final long POLL_PAUSE_MICROS = 50_000;

    private TableLock() {}

    static void during(Capture capture, List<DatabaseTable> tables, CaptureCommitter commits, Runnable statements) {
        if (tables.isEmpty() || "none".equals(capture.options().get("snapshot.locking.mode"))) {
            statements.run();
            return;
        }
        for (long pause = FIRST_LOCK_PAUSE_MICROS; ; pause = Math.min(2 * pause, LONGEST_LOCK_PAUSE_MICROS)) {
            try (SqlConnection locker = SqlConnection.connect(capture)) {
                // The server ends the session of a process that freezes, and frees its lock.
                locker.run("SET SESSION lock_wait_timeout = 1, wait_timeout = 3");
                if (lock(locker, tables)) {
                    statements.run();
                    locker.run("UNLOCK TABLES");
                    return;
                }
            }
            commits.warnOfOpenTransactions();
            for (long slept = 0; slept < pause; slept += POLL_PAUSE_MICROS) {
                commits.checkCancelled();
                Clock.SYSTEM.sleep(POLL_PAUSE_MICROS);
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
            if (locker.tryToRun("LOCK TABLES " + each).isEmpty()) {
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
