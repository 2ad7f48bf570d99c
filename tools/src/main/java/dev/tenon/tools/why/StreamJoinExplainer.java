package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.operator.BufferedRow;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.StreamMatcher;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import dev.tenon.engine.measure.Outcome;
import dev.tenon.state.keyed.BufferScan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains what a join of two streams does with some rows. */
final class StreamJoinExplainer {
    /**
     * A row with its join key and time. A row that fails its side of the ON has those that it would otherwise have had.
     */
    private record Placed(
            JoinArrival joinArrival,
            StreamMatcher.Arrival arrival,
            @Nullable String barred) implements BufferedRow {
        @Override
        public Row row() {
            return joinArrival.row();
        }

        @Override
        public boolean matched() {
            return false;
        }

        @Override
        public void markMatched() {
            // No flag is needed, because each row is explained independently.
        }
    }

    private final Explainer.Case explainer;
    private final Join planned;
    private final StreamMatcher join;
    private final StreamJoinPhrases words;
    private final Map<Side, Map<Key, NavigableMap<Long, List<Placed>>>> sides =
            Map.of(Side.LEFT, new HashMap<>(), Side.RIGHT, new HashMap<>());
    private final Map<Long, JoinArrival> out = new LinkedHashMap<>();

    StreamJoinExplainer(Explainer.Case explainer, Join planned) {
        this.explainer = explainer;
        this.planned = planned;
        this.join = new StreamMatcher(planned);
        this.words = new StreamJoinPhrases(explainer.plan(), planned, join);
    }

    /** Explains the rows at this join, and returns those that go on to the next. */
    List<JoinArrival> pass(List<JoinArrival> leftRows, List<JoinArrival> rightRows) {
        List<Placed> all = new ArrayList<>();
        leftRows.forEach(joinArrival -> place(Side.LEFT, joinArrival).ifPresent(all::add));
        rightRows.forEach(joinArrival -> place(Side.RIGHT, joinArrival).ifPresent(all::add));
        for (Placed placed : all) {
            RowTrace trace = placed.joinArrival().trace();
            if (trace != null && placed.barred() == null) {
                tell(placed, trace);
            } else if (trace != null && placed.joinArrival().barred() != null) {
                inSpan(placed)
                        .filter(other -> other.barred() == null && meet(placed, other, row -> {}))
                        .limit(JoinPhrases.MAX_NAMED)
                        .forEach(other ->
                                trace.say("Had it taken part, it would have matched " + describe(other, placed) + "."));
            }
        }
        return List.copyOf(out.values());
    }

    private Optional<Placed> place(Side side, JoinArrival joinArrival) {
        BufferScan.Found stored = joinArrival.stored();
        StreamMatcher.Arrival arrival = stored != null
                ? join.arrivalAgain(side, joinArrival.row(), stored.time())
                : isDeferred(side, joinArrival)
                                || (joinArrival.barred() == null
                                        && explainer.outcomeOf(planned, side, joinArrival.row()) != null)
                        ? join.arrivalAgain(
                                side, joinArrival.row(), joinArrival.reached().earliest())
                        : join.arrival(
                                side, joinArrival.row(), joinArrival.reached().earliest(), new Failures());
        String barred = joinArrival.barred();
        if (arrival == null) {
            String why = JoinPhrases.cannotMatch(planned, side, joinArrival.row());
            if (joinArrival.trace() != null && barred == null) {
                leave(
                        side,
                        joinArrival,
                        joinArrival.trace(),
                        "It can match nothing in " + words.other(side) + ": " + why + ". So ",
                        joinArrival.reached());
            }
            barred = barred != null ? barred : "fails the ON: " + why;
            arrival = join.place(side, joinArrival.row(), 0, new Failures());
        }
        if (arrival == null) {
            return Optional.empty();
        }
        Placed placed = new Placed(joinArrival, arrival, barred);
        rowsOf(side, arrival.key())
                .computeIfAbsent(arrival.time(), unused -> new ArrayList<>())
                .add(placed);
        return Optional.of(placed);
    }

    private void tell(Placed own, RowTrace trace) {
        Side side = own.arrival().side();
        if (isDeferred(side, own.joinArrival())) {
            trace.waiting(words.other(side), JoinPhrases.deferred(words.other(side)));
            explainer.builder().mayLackResults();
            return;
        }
        List<Placed> partners = new ArrayList<>();
        List<String> misses = new ArrayList<>();
        inSpan(own).forEach(other -> {
            boolean meets = meet(own, other, row -> {});
            if (meets && other.barred() == null && keptApart(own, other) == null) {
                partners.add(other);
            } else if (misses.size() < JoinPhrases.MAX_NAMED && (meets || other.barred() == null)) {
                misses.add(Phrases.capital(describe(other, own)) + miss(own, other, meets) + ".");
            }
        });
        if (!partners.isEmpty()) {
            matched(own, trace, planned.type().endsAtFirstMatch(side) ? partners.subList(0, 1) : partners, misses);
            return;
        }
        BufferScan.Found stored = own.joinArrival().stored();
        if (stored != null && stored.matched()) {
            trace.say(
                    Explanation.Outcome.MATCHED,
                    "It has matched in " + words.other(side) + ", but its partner is no longer on record.");
            explainer.builder().mayLackResults();
            return;
        }
        unmatched(own, trace, misses);
    }

    /** Why a row of the same key and a fitting time is no partner. */
    private String miss(Placed own, Placed other, boolean meets) {
        if (!meets) {
            boolean isLeft = own.arrival().side() == Side.LEFT;
            return " has its key, but fails the ON: "
                    + JoinPhrases.mismatch(planned, (isLeft ? own : other).row(), (isLeft ? other : own).row());
        }
        if (other.barred() == null) {
            return " would have matched, but " + keptApart(own, other);
        }
        return (other.joinArrival().barred() == null ? " has its key, but " : " would have matched, but ")
                + other.barred();
    }

    private void matched(Placed own, RowTrace trace, List<Placed> partners, List<String> misses) {
        Side side = own.arrival().side();
        String effect = planned.type() != JoinType.ANTI
                ? ""
                : side == Side.LEFT
                        ? ", so the anti join gives no result for it"
                        : ", which the anti join therefore drops";
        for (int i = 0; i < partners.size(); i++) {
            Placed other = partners.get(i);
            RowTrace said = i < JoinPhrases.MAX_NAMED
                    ? trace.say(Explanation.Outcome.MATCHED, "It matched " + describe(other, own) + effect + ".")
                    : trace.untold();
            if (isRetention()
                    && explainer.state() != null
                    && !(reached(own).isExact() && reached(other).isExact())) {
                said.say(
                        "That is, if the two were kept at the same time: when each came to this join is on no record.");
            }
            // If the question is about both rows, the pair is followed only in the left one's explanation.
            if (side == Side.LEFT || other.joinArrival().trace() == null) {
                RowTrace place = partners.size() == 1 ? trace : said;
                meet(own, other, row -> passOn(own.joinArrival().next(row, place, other.joinArrival())));
            }
        }
        if (partners.size() > JoinPhrases.MAX_NAMED) {
            trace.say("It matched %s more.".formatted(Phrases.number(partners.size() - JoinPhrases.MAX_NAMED)));
        }
        misses.forEach(trace::say);
    }

    private void unmatched(Placed own, RowTrace trace, List<String> misses) {
        StreamMatcher.Arrival arrival = own.arrival();
        Side side = arrival.side();
        JoinArrival joinArrival = own.joinArrival();
        LiveState state = explainer.state();
        String sought = words.sought(arrival);
        if (state != null
                && !wentUnmatched(own)
                && (joinArrival.stored() != null
                        || (!joinArrival.isPartial() && arrival.time() >= state.keepFrom(planned, side)))) {
            boolean forgets = joinArrival.isPartial()
                    && !planned.type().emitsUnmatched(side)
                    && !planned.type().endsAtFirstMatch(side);
            trace.waiting(
                    words.other(side),
                    "It is still waiting for %s, %s. %s"
                            .formatted(
                                    sought,
                                    words.until(arrival),
                                    isRetention() ? "" : state.watermark(words.timeOf(arrival)))
                            .strip());
            if (forgets) {
                trace.say(
                        "Whether a partner has come and left the state again cannot be known: the join does not record that for this side.");
            }
        } else if (joinArrival.isPartial() && !wentUnmatched(own)) {
            trace.say(
                    Explanation.Outcome.UNKNOWN,
                    "Whether it met %s cannot be known: that join no longer keeps it.".formatted(sought));
            return;
        } else {
            leave(
                    side,
                    joinArrival,
                    trace,
                    "It did not find " + sought + ", so ",
                    joinArrival.reached().orLater());
        }
        misses.forEach(trace::say);
        outside(own, trace);
    }

    private void leave(Side side, JoinArrival joinArrival, RowTrace trace, String opening, JoinArrival.Reached when) {
        trace.unmatched(words.other(side), opening + JoinPhrases.withoutPartner(planned.type(), side) + ".");
        join.leave(side, joinArrival.row(), row -> passOn(joinArrival.next(row, trace, when)));
    }

    /** Mentions the nearest rows with the same key before and after the row's time bound. */
    private void outside(Placed own, RowTrace trace) {
        StreamMatcher.Arrival arrival = own.arrival();
        NavigableMap<Long, List<Placed>> others = rowsOf(arrival.side().other(), arrival.key());
        Stream.of(others.lowerEntry(arrival.firstPartner()), others.higherEntry(arrival.lastPartner()))
                .filter(Objects::nonNull)
                .map(nearest -> nearest.getValue().get(0))
                .forEach(other -> trace.say("%s has its key, but %s%s."
                        .formatted(
                                Phrases.capital(describe(other, own)),
                                words.outside(arrival, other.arrival()),
                                other.barred() == null ? "" : "; and it " + other.barred())));
    }

    /**
     * Says why two rows of a retention join were never stored at the same time. Null if they were, or may have been.
     */
    private @Nullable String keptApart(Placed own, Placed other) {
        if (!isRetention()
                || (own.joinArrival().stored() != null && other.joinArrival().stored() != null)) {
            return null;
        }
        long first = Math.min(reached(own).latest(), reached(other).latest());
        long second = Math.max(reached(own).earliest(), reached(other).earliest());
        long keptFrom = join.keepFrom(Side.LEFT, second);
        return first >= keptFrom
                ? (wentUnmatched(own) || wentUnmatched(other) ? "the two were never kept at the same time" : null)
                : "the later of the two came %s after the retention of the other had run out (they met only if no tick came in that time)"
                        .formatted(Phrases.roughSpan(keptFrom - first));
    }

    private boolean wentUnmatched(Placed placed) {
        return explainer.outcomeOf(planned, placed.arrival().side(), placed.row()) instanceof Outcome.Unmatched;
    }

    private boolean isDeferred(Side side, JoinArrival joinArrival) {
        LiveState state = explainer.state();
        return state != null
                && joinArrival.barred() == null
                && state.deferred(planned, side).containsKey(joinArrival.row().id());
    }

    private static JoinArrival.Reached reached(Placed placed) {
        BufferScan.Found stored = placed.joinArrival().stored();
        return stored == null ? placed.joinArrival().reached() : JoinArrival.Reached.at(OptionalLong.of(stored.time()));
    }

    private boolean meet(Placed own, Placed other, Consumer<Row> pairs) {
        long before = join.matches();
        join.meet(own.arrival(), List.of(other), Times.BEGINNING, new Failures(), pairs);
        return join.matches() > before;
    }

    private void passOn(JoinArrival joinArrival) {
        out.putIfAbsent(joinArrival.row().id(), joinArrival);
        explainer.checkSize(out.size());
    }

    private Stream<Placed> inSpan(Placed placed) {
        StreamMatcher.Arrival arrival = placed.arrival();
        return rowsOf(arrival.side().other(), arrival.key())
                .subMap(arrival.firstPartner(), true, arrival.lastPartner(), true)
                .values()
                .stream()
                .flatMap(List::stream);
    }

    private NavigableMap<Long, List<Placed>> rowsOf(Side side, Key key) {
        return requireNonNull(sides.get(side)).computeIfAbsent(key, unused -> new TreeMap<>());
    }

    private String describe(Placed other, Placed own) {
        return other.joinArrival().name()
                + (isRetention()
                        ? ""
                        : " (" + Phrases.time(words.timeOf(other.arrival()), words.timeOf(own.arrival())) + ")");
    }

    private boolean isRetention() {
        return planned.form() instanceof JoinForm.Retention;
    }
}
