package dev.tenon.cdc;

import dev.tenon.core.table.LogPosition;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * An insert, update, delete or truncate, as the log has it. A truncate has neither row.
 *
 * @param id the same whenever it is read again
 */
record LogChange(
        DatabaseTable table,
        Kind kind,
        @Nullable Struct before,
        @Nullable Struct after,
        LogNotice.Cells cells,
        long timeMicros,
        LogPosition position,
        String id) {
    enum Kind {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE
    }

    /** Whether the log gives the value that a column had before, or says that it is the same still. */
    boolean hasOldValue(String column) {
        return cells.unchanged().contains(column)
                || (before != null && (cells.hasOldRow() || !cells.emptyBefore().contains(column)));
    }
}
