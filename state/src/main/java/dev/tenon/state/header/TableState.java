package dev.tenon.state.header;

import dev.tenon.core.table.ChangeOrder;
import dev.tenon.core.time.Times;
import dev.tenon.state.Store;
import org.jspecify.annotations.Nullable;

/** What the header knows of a table. */
public final class TableState {
    /** Whether stream rows may be joined with it; {@link #review} works it out. */
    public boolean ready;

    /** Whether the table has ever been ready. Until then, snapshot rows count as valid from the beginning of time. */
    public boolean wasReady;

    /** Whether its origin has been read whole, as far as its reader or its events tell. */
    public boolean isLoaded;

    /** The id of the latest load, or zero before the first. */
    public long loadId;

    public boolean isLoading;

    /** When the latest load began, by the wall clock. */
    public long loadBeganAt = Times.BEGINNING;

    /** The time from which the rows of the latest load are valid. */
    public long loadTime = Times.BEGINNING;

    public boolean loadReplacesPast;

    /** Why its reader must read the origin whole, if it must. */
    public @Nullable String snapshotWanted;

    /** Null until a process that reads the table has started. */
    public @Nullable TableOrigin origin;

    /** Whether its rows are still those of an earlier origin. */
    public boolean hasNewOrigin;

    /** The latest time that a row of the first snapshot gave. */
    public long snapshotTime = Times.BEGINNING;

    /** No row asks for a version before this time any more. */
    public long earliestNeeded = Times.BEGINNING;

    public final ChangeOrder order = new ChangeOrder();

    /** The latest mark of the table's reader. A lookup that misses waits under this number. */
    public long mark;

    /** Lookups that wait under a lower number have waited long enough. */
    public long markReached;

    public final TableStorage storage = new TableStorage();

    /** The state version of the last commit that changed a row, or {@link Store#NO_STATE} while there are none. */
    public long changedBy = Store.NO_STATE;

    /** Makes stream rows wait until the table's reader has read the whole origin. */
    public void wantSnapshot(String reason) {
        snapshotWanted = snapshotWanted == null ? reason : snapshotWanted;
        review();
    }

    public void review() {
        ready = isLoaded && !isLoading && snapshotWanted == null && !order.hasOpenSnapshot();
        wasReady |= ready;
    }

    /** Whether Tenon can ask the origin how far it has got, and read it whole again. */
    public boolean isLive() {
        return origin != null && origin.kind().isLive();
    }
}
