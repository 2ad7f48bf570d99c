package dev.tenon.cdc.embedded;

import dev.tenon.core.table.LogPosition;
import java.util.Map;

/**
 * Where the reading of a log goes on: at the start of the latest transaction that was met. That is read again, which
 * shows whether the log is still the same one. It is stored, so its components keep their names.
 *
 * @param offset the start, for Debezium
 * @param file with {@code position}, the start as {@link LogNotice.Transaction} has it
 * @param transaction its id; empty at a snapshot, after which any transaction may come first
 * @param done for each table, how many of its changes in that transaction are committed
 * @param isInside whether the offset lies inside a transaction, as those of the checkpoints' first format do
 */
record LogOffset(
        Map<String, Object> offset,
        long file,
        long position,
        String transaction,
        Map<String, Long> done,
        boolean isInside) {

    /** The place at which a snapshot was taken. */
    static LogOffset at(Map<String, Object> offset, LogPosition start) {
        return new LogOffset(offset, start.file(), start.offset(), "", Map.of(), false);
    }

    LogPosition start() {
        return new LogPosition(file, position, 0);
    }
}
