package dev.tenon.engine.header;

import dev.tenon.engine.store.Store;
import dev.tenon.join.table.Moment;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.List;

/** What the header knows of a table's rows. */
public final class TableState {
    /** Whether stream rows may be joined with it. */
    public boolean ready;

    /** Whether the first snapshot has ended; with several partitions, that can be long before the table is ready. */
    public boolean snapshotOver;

    /** The latest time that a row of the first snapshot gave. */
    public long snapshotTime = Times.BEGINNING;

    /** No row asks for a version before this time any more. */
    public long earliestNeeded = Times.BEGINNING;

    public final List<Moment> truncates = new ArrayList<>();

    /** The stamp of the last commit that changed a row, or {@link Store#NO_STATE} while there are none. */
    public long changedBy = Store.NO_STATE;
}
