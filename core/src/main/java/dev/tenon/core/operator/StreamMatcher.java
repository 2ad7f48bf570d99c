package dev.tenon.core.operator;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.TimeBound;
import dev.tenon.core.time.Times;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides which rows match in an interval, window or retention join. One algorithm serves both sides. */
public final class StreamMatcher {
    /** A row that can match, with its key, its time in this join, and the times that its partners can have. */
    public record Arrival(Side side, Row row, Key key, long time, long firstPartner, long lastPartner) {}

    /** What becomes of a row once it has met the other side. */
    public enum Fate {
        KEEP_UNMATCHED,
        KEEP_MATCHED,
        DONE
    }

    final JoinOutput output;
    private final Join join;
    private final long leftLagMicros;
    private final long rightLagMicros;

    public StreamMatcher(Join join) {
        this.join = join;
        this.output = new JoinOutput(join);
        this.leftLagMicros = join.lagMicros(Side.LEFT);
        this.rightLagMicros = join.lagMicros(Side.RIGHT);
    }

    /** Returns a running count of matches. */
    public long matches() {
        return output.matches;
    }

    /** Prepares a row for matching. Returns null if it can never match; the caller then passes it to {@link #leave}. */
    public @Nullable Arrival arrival(Side side, Row row, long nowMicros, Failures failures) {
        Expr canMatch = join.input(side).canMatch();
        if (canMatch != null && !canMatch.holds(row.values(), failures)) {
            return null;
        }
        return place(side, row, nowMicros, failures);
    }

    /**
     * Rebuilds the arrival of a row that {@link #arrival} accepted before. The row may have only its stored columns.
     */
    public Arrival arrivalAgain(Side side, Row row, long nowMicros) {
        return requireNonNull(place(side, row, nowMicros, new Failures()));
    }

    /** Like {@link #arrival}, but skips the part of the ON clause that reads only this side. */
    public @Nullable Arrival place(Side side, Row row, long nowMicros, Failures failures) {
        Key key = Key.of(join.key(), side, row, failures);
        if (key == null) {
            return null;
        }
        if (join.form() instanceof JoinForm.Interval interval) {
            int slot = interval.time(side);
            TimeBound bound = interval.bound();
            return row.values()[slot] instanceof Long time
                    ? new Arrival(side, row, key, time, bound.firstPartner(side, time), bound.lastPartner(side, time))
                    : null;
        }
        if (join.form() instanceof JoinForm.Window window) {
            int slot = window.time(side);
            if (!(row.values()[slot] instanceof Long time)) {
                return null;
            }
            long start = Times.windowStart(time, window.sizeMicros());
            return new Arrival(side, row, key, start, start, start);
        }
        return new Arrival(side, row, key, nowMicros, Times.BEGINNING, Times.END);
    }

    /**
     * Joins a row with the other side.
     *
     * @param candidates the other side's rows in the partners' span; those of other keys are passed over
     * @param keepFrom rows of the arrival's side before this time have had their last partner
     */
    public Fate meet(
            Arrival arrival,
            List<? extends BufferedRow> candidates,
            long keepFrom,
            Failures failures,
            Consumer<Row> out) {
        boolean matched = false;
        for (int i = 0; i < candidates.size() && !(matched && endsAtFirstMatch(arrival)); i++) {
            matched |= meet(arrival, candidates.get(i), failures, out);
        }
        return fate(arrival, matched, keepFrom, out);
    }

    /** Joins a row with one of the other side, and returns whether they match. */
    public boolean meet(Arrival arrival, BufferedRow candidate, Failures failures, Consumer<Row> out) {
        if (!pair(arrival, candidate.row(), failures, out)) {
            return false;
        }
        Side other = arrival.side().other();
        if ((join.type().emitsUnmatched(other) || join.type().endsAtFirstMatch(other)) && !candidate.matched()) {
            candidate.markMatched();
        }
        return true;
    }

    public boolean endsAtFirstMatch(Arrival arrival) {
        return join.type().endsAtFirstMatch(arrival.side());
    }

    /** Decides whether to keep a row that has finished probing, and emits it as unmatched if it can no longer match. */
    public Fate fate(Arrival arrival, boolean matched, long keepFrom, Consumer<Row> out) {
        if (matched && endsAtFirstMatch(arrival)) {
            return Fate.DONE;
        }
        if (arrival.time() >= keepFrom) {
            return matched ? Fate.KEEP_MATCHED : Fate.KEEP_UNMATCHED;
        }
        if (!matched) {
            leave(arrival.side(), arrival.row(), out);
        }
        return Fate.DONE;
    }

    /** Handles a row that will never have a partner, by emitting it if the join type requires that. */
    public void leave(Side side, Row row, Consumer<Row> out) {
        output.leave(side, row, out);
    }

    /**
     * Returns the time before which a side's rows can be expired.
     *
     * @param progress the watermark to which the earlier joins have advanced; for a retention join, the wall clock
     */
    public long keepFrom(Side side, long progress) {
        long earliestToCome = progress - (side == Side.LEFT ? rightLagMicros : leftLagMicros);
        if (join.form() instanceof JoinForm.Interval interval) {
            return interval.bound().firstPartner(side.other(), earliestToCome);
        }
        if (join.form() instanceof JoinForm.Window window) {
            return Times.windowStart(earliestToCome, window.sizeMicros());
        }
        return progress - ((JoinForm.Retention) join.form()).keepMicros() + 1;
    }

    /**
     * Returns the least progress at which a row of this time expires. It uses a binary search, so that the arithmetic
     * exists only in {@link #keepFrom}.
     */
    public long dueAt(Side side, long time) {
        long low = Times.BEGINNING / 2;
        long high = Times.END / 2;
        while (low < high) {
            long middle = low + (high - low) / 2;
            if (keepFrom(side, middle) > time) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    private boolean pair(Arrival arrival, Row other, Failures failures, Consumer<Row> out) {
        // The kept row's failures were counted when it arrived.
        if (!arrival.key().equals(Key.of(join.key(), arrival.side().other(), other, new Failures()))) {
            return false;
        }
        Row left = arrival.side() == Side.LEFT ? arrival.row() : other;
        Row both = output.pair(left, arrival.side() == Side.LEFT ? other : arrival.row());
        Expr condition = join.condition();
        if (condition != null && !condition.holds(both.values(), failures)) {
            return false;
        }
        output.matches++;
        if (join.type() != JoinType.ANTI) {
            Row joined = join.type().givesPairs() ? both : output.alone(left);
            out.accept(joined.tracedBy(arrival.row().trace()));
        }
        return true;
    }
}
