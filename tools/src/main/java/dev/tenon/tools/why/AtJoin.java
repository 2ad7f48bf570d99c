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
record AtJoin(Row row, String verb, Link.Reached reached, BufferScan.@Nullable Found stored) {
    static AtJoin kept(BufferScan.Found found) {
        return new AtJoin(found.row(), "keeps", Link.Reached.UNKNOWN, found);
    }

    static AtJoin deferred(Row row) {
        return new AtJoin(row, "keeps", Link.Reached.UNKNOWN, null);
    }

    /** One that was there at this time of the store's clock. */
    static AtJoin past(Row row, long atMicros) {
        return new AtJoin(row, "had", new Link.Reached(Times.BEGINNING, atMicros), null);
    }
}
