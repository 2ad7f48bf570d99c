package dev.tenon.state.header;

import dev.tenon.core.table.LogPosition;
import dev.tenon.core.time.Times;
import dev.tenon.state.codec.LegacyTableRows;
import java.util.ArrayList;
import java.util.List;

/** How much a table stores, and when some of it can be removed. */
public final class TableStorage {
    private static final long LEAST_PAUSE_MICROS = 5_000_000;

    /** A pass reads every key, so the pause before the next grows with their number. */
    private static final long PAUSE_FOR_A_KEY_MICROS = 1_000;

    /** The number of keys, including those that are deleted but not yet removed. */
    public long keys;

    public long bytes;

    /** The number of the latest page of versions. */
    public long lastPage;

    /** Where a pass over the keys has got to; empty if none is under way. */
    public String cursor = "";

    /** Some version can be pruned once no row asks for a time before this. */
    public long prunableFrom = Times.END;

    /** Like {@link #prunableFrom}, for rows ended by a truncate or snapshot, which are removed without a pause. */
    public long clearedFrom = Times.END;

    /** The wall-clock time at which some deleted key can be removed. */
    public long deleteExpiresAt = Times.END;

    public long cleanedAt = Times.BEGINNING;

    /** The greatest log position among the deletes that have been forgotten. */
    public LogPosition forgottenPosition = LogPosition.UNKNOWN;

    public long forgottenTime = Times.BEGINNING;

    /** The truncates of formats 1 and 2, which apply only to rows of those formats. */
    public final List<LegacyTableRows.Moment> oldTruncates = new ArrayList<>();

    /** Whether rows that have ended are about to be removed. */
    public boolean isClearing(long earliestNeeded) {
        return !cursor.isEmpty() || (clearedFrom != Times.END && clearedFrom <= earliestNeeded);
    }

    /** When, by the wall clock, a pass is next due. */
    public long nextPassMicros(long earliestNeeded) {
        if (isClearing(earliestNeeded)) {
            return Times.BEGINNING;
        }
        boolean canPrune = prunableFrom != Times.END && prunableFrom <= earliestNeeded;
        long afterPause = cleanedAt + Math.max(LEAST_PAUSE_MICROS, keys * PAUSE_FOR_A_KEY_MICROS);
        return canPrune ? afterPause : Math.max(afterPause, deleteExpiresAt);
    }
}
