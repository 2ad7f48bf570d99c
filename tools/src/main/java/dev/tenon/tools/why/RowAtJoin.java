package dev.tenon.tools.why;

import dev.tenon.core.operator.Row;
import dev.tenon.core.time.Times;
import dev.tenon.state.keyed.BufferScan;
import org.jspecify.annotations.Nullable;

/**
 * A row that the state has at one side of a join, or lately had there.
 *
 * @param verb as in "the state keeps a row"
 * @param stored how the join keeps it now, if it does
 */
record RowAtJoin(Row row, String verb, JoinArrival.Reached reached, BufferScan.@Nullable Found stored) {
    static RowAtJoin kept(BufferScan.Found found) {
        return new RowAtJoin(found.row(), "keeps", JoinArrival.Reached.UNKNOWN, found);
    }

    static RowAtJoin deferred(Row row) {
        return new RowAtJoin(row, "keeps", JoinArrival.Reached.UNKNOWN, null);
    }

    /** Returns a row that was at the join at this time by the store's clock. */
    static RowAtJoin past(Row row, long atMicros) {
        return new RowAtJoin(row, "had", new JoinArrival.Reached(Times.BEGINNING, atMicros), null);
    }
}
