package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.StreamMatcher;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import java.util.Set;

/** Puts the time bound of a stream join into words. */
record StreamJoinPhrases(Plan plan, Join planned, StreamMatcher join) {

    /** Where a side's partners come from. */
    String other(Side side) {
        return Phrases.rows(plan, planned.input(side.other()).node());
    }

    /** Returns a row's own event time. In a window join, the arrival has the time of its window instead. */
    long timeOf(StreamMatcher.Arrival arrival) {
        return planned.form() instanceof JoinForm.Window window
                ? (Long) requireNonNull(arrival.row().values()[window.time(arrival.side())])
                : arrival.time();
    }

    /** Describes the partner that a row needs. */
    String sought(StreamMatcher.Arrival arrival) {
        long time = arrival.time();
        Side side = arrival.side();
        String key = planned.number() == 0 && Question.isChain(plan)
                ? ""
                : " with " + RowSelector.ofKey(planned, Side.RIGHT, Set.of()).words(arrival.key());
        String partner = "a partner in " + other(side) + key;
        if (planned.form() instanceof JoinForm.Window window) {
            return "%s in its window, from %s until %s"
                    .formatted(
                            partner,
                            Phrases.time(time, timeOf(arrival)),
                            Phrases.time(time + window.sizeMicros(), timeOf(arrival)));
        }
        return planned.form() instanceof JoinForm.Interval
                ? "%s dated from %s to %s"
                        .formatted(
                                partner,
                                Phrases.time(arrival.firstPartner(), time),
                                Phrases.time(arrival.lastPartner(), time))
                : partner;
    }

    /** Says until when a stored row is kept. */
    String until(StreamMatcher.Arrival arrival) {
        long due = join.dueAt(arrival.side(), arrival.time());
        if (planned.form() instanceof JoinForm.Retention) {
            return "until its retention runs out at " + Phrases.time(Times.windowStart(due, 1_000_000))
                    + " by the clock";
        }
        return planned.form() instanceof JoinForm.Window && due % 1000 == 0
                ? "until the watermark reaches " + Phrases.time(due, timeOf(arrival))
                : "until the watermark passes " + Phrases.time(due - 1, timeOf(arrival));
    }

    /** By how much another row lies outside a row's span. */
    String outside(StreamMatcher.Arrival own, StreamMatcher.Arrival other) {
        boolean isEarly = other.time() < own.firstPartner();
        long time = timeOf(other);
        if (planned.form() instanceof JoinForm.Window window) {
            long after = time - own.time() - window.sizeMicros();
            return "is in another window: "
                    + (isEarly
                            ? Phrases.span(own.time() - time) + " before this one starts"
                            : after == 0
                                    ? "the one that starts as this one ends"
                                    : Phrases.span(after) + " after this one ends");
        }
        return "is outside the bound: it is dated "
                + (isEarly
                        ? Phrases.span(own.firstPartner() - time) + " before the bound starts"
                        : Phrases.span(time - own.lastPartner()) + " after the bound ends");
    }
}
