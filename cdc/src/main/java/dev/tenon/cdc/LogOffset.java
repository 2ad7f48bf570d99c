package dev.tenon.cdc;

import dev.tenon.core.table.LogPosition;
import java.util.Map;

/**
 * The offset at which reading resumes: the start of the latest transaction seen. That transaction is read again, which
 * shows whether the log is still the same one. This record is stored, so its components keep their names.
 *
 * @param offset the start as a Debezium offset
 * @param file with {@code position}, the start as {@link LogNotice.Transaction} has it
 * @param transaction its id; empty at a snapshot, after which any transaction may come first
 * @param done for each table, how many of its changes in that transaction are committed
 * @param isInside whether the offset lies inside a transaction, as in the checkpoint's first format
 */
record LogOffset(
        Map<String, Object> offset,
        long file,
        long position,
        String transaction,
        Map<String, Long> done,
        boolean isInside) {

    /** Returns the offset at which a snapshot was taken. */
    static LogOffset at(Map<String, Object> offset, LogPosition start) {
        return new LogOffset(offset, start.file(), start.offset(), "", Map.of(), false);
    }

    LogOffset withDone(Map<String, Long> counts) {
        return new LogOffset(offset, file, position, transaction, Map.copyOf(counts), isInside);
    }

    LogPosition start() {
        return new LogPosition(file, position, 0);
    }
}
