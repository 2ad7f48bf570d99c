package dev.tenon.tools.why;

import dev.tenon.core.operator.Row;
import dev.tenon.core.time.Times;
import dev.tenon.state.keyed.BufferScan;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A row as it arrives at a join, or at another node.
 *
 * @param trace null for a row that is only a possible partner
 * @param barred why the row takes no part in the join, as in "was late", or null if it does
 * @param isPartial whether its partners may be missing from the history
 * @param stored how this join keeps it now, if it does
 */
record JoinArrival(
        Row row,
        String name,
        @Nullable RowTrace trace,
        @Nullable String barred,
        Reached reached,
        boolean isPartial,
        BufferScan.@Nullable Found stored) {

    /** The range of wall-clock times in which a row arrived at a join. */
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

    /** Returns the row that this one became, as it arrives at the next join. */
    JoinArrival next(Row out, RowTrace place, Reached when) {
        return new JoinArrival(out, name, place, null, when, isPartial, null);
    }

    /** Returns the joined row of this one and a partner, as it arrives at the next join. */
    JoinArrival next(Row out, RowTrace place, JoinArrival partner) {
        return new JoinArrival(
                out, name, place, null, reached.laterOf(partner.reached), isPartial || partner.isPartial, null);
    }

    /** Returns what this row becomes in a step that takes no time. */
    JoinArrival as(Row out) {
        return new JoinArrival(out, name, trace, barred, reached, isPartial, null);
    }

    JoinArrival tracedBy(@Nullable RowTrace other) {
        return new JoinArrival(row, name, other, barred, reached, isPartial, stored);
    }

    /** Returns the row as one that takes no further part, unless it is that already. */
    JoinArrival barredFor(String reason) {
        return new JoinArrival(row, name, trace, barred == null ? reason : barred, reached, isPartial, null);
    }

    JoinArrival partial() {
        return new JoinArrival(row, name, trace, barred, reached, true, stored);
    }

    JoinArrival storedAs(BufferScan.@Nullable Found found) {
        return new JoinArrival(row, name, trace, barred, reached, isPartial, found);
    }
}
