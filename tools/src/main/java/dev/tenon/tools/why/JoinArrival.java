package dev.tenon.tools.why;

import dev.tenon.core.operator.Row;
import dev.tenon.core.time.Times;
import dev.tenon.state.keyed.BufferScan;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A row as it comes to one join.
 *
 * @param rowTrace null for a row that is only a possible partner
 * @param barred for a row that takes no part in the join: why, as in "was late"
 * @param isPartial whether its partners may be on no record
 * @param stored how this join keeps it now, if it does
 */
record JoinArrival(
        Row row,
        String name,
        @Nullable RowTrace rowTrace,
        @Nullable String barred,
        Reached reached,
        boolean isPartial,
        BufferScan.@Nullable Found stored) {

    /** Between which times of the wall clock a row came to a join. */
    record Reached(long earliest, long latest) {
        static final Reached UNKNOWN = new Reached(Times.BEGINNING, Times.END);

        static Reached at(OptionalLong time) {
            return time.isPresent() ? new Reached(time.getAsLong(), time.getAsLong()) : UNKNOWN;
        }

        boolean isExact() {
            return earliest == latest;
        }

        Reached orLater() {
            return new Reached(earliest, Times.END);
        }

        Reached laterOf(Reached other) {
            return new Reached(Math.max(earliest, other.earliest), Math.max(latest, other.latest));
        }
    }

    /** What has come of this row, on its way to the next join. */
    JoinArrival next(Row out, RowTrace place, Reached when) {
        return new JoinArrival(out, name, place, null, when, isPartial, null);
    }

    /** The pair of this row and a partner. */
    JoinArrival next(Row out, RowTrace place, JoinArrival partner) {
        return new JoinArrival(
                out, name, place, null, reached.laterOf(partner.reached), isPartial || partner.isPartial, null);
    }

    JoinArrival storedAs(BufferScan.@Nullable Found found) {
        return new JoinArrival(row, name, rowTrace, barred, reached, isPartial, found);
    }
}
