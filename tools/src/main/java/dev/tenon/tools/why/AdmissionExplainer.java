package dev.tenon.tools.why;

import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Destination;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.Lateness;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Begins a row's explanation: which row it is, and whether it was let into the joins. */
record AdmissionExplainer(
        Plan plan, Destination output, Lateness lateness, ExplanationBuilder builder, boolean isOfFiles) {

    /** Explains a recorded row, and returns it as it reaches its join. Empty if the row was unreadable. */
    Optional<JoinArrival> of(Scan scan, RecordedRow seen, @Nullable RowSelector subjects, List<RowSelector> wanted) {
        Feed feed = scan.feed();
        String name = Phrases.name(feed, seen.origin());
        if (seen.input() instanceof Input.Unreadable bad) {
            unreadable(scan, name, bad, seen, subjects, wanted);
            return Optional.empty();
        }
        @Nullable Object[] values = ((Input.StreamRow) seen.input()).values();
        Row row = Row.of(seen.id(), scan, values);
        OptionalLong time = timeOf(scan, scan, row);
        Optional<String> filtered = Phrases.failing(scan.filter(), row.values());
        String barred = seen.lateAt().isPresent()
                ? "was late"
                : seen.reason() != null
                        ? "was rejected"
                        : filtered.map(why -> "fails the WHERE: " + why).orElse(null);
        RowTrace trace = null;
        if (subjects != null && subjects.isIn(values)) {
            String kind = name.endsWith(" of " + Phrases.scan(plan, scan))
                    ? " has "
                    : " is a row of %s with ".formatted(Phrases.scan(plan, scan));
            String columns = Phrases.columns(feed, IntStream.range(0, values.length), values);
            trace = builder.begin(scan, name, time, Phrases.capital(name) + kind + columns + ".");
            if (output.isNamed()) {
                trace.say("This is its way to " + output.subject() + ".");
            }
            if (seen.lateAt().isPresent() && time.isPresent()) {
                late(trace, feed, seen, time.getAsLong());
            } else if (seen.reason() != null) {
                trace.say(Explanation.Outcome.REJECTED, "It was rejected: " + seen.reason() + ".");
            } else if (barred != null) {
                trace.say(Explanation.Outcome.FILTERED, "It " + barred + ".");
            } else if (seen.isPartial() && !plan.isStateless()) {
                builder.mayLackResults();
            }
        }
        return Optional.of(new JoinArrival(
                row, name, trace, barred, JoinArrival.Reached.at(seen.arrived()), seen.isPartial(), null));
    }

    /** Explains a source's row that is in the state, but whose arrival was not recorded. */
    JoinArrival ofKept(Scan scan, RowAtJoin found, @Nullable Object[] values, boolean isSubject) {
        OptionalLong time = timeOf(scan, scan, found.row());
        String name = "a row of " + Phrases.scan(plan, scan);
        RowTrace trace = null;
        if (isSubject) {
            Plan.Port port = plan.readersOf(scan).get(0);
            IntStream stored = port.node().storedColumns(port.input()).stream().mapToInt(scan.projection()::get);
            String columns = Phrases.columns(scan.feed(), stored, values);
            trace = builder.begin(scan, name, time, "The state %s %s with %s.".formatted(found.verb(), name, columns));
            builder.mayLackResults();
        }
        return new JoinArrival(found.row(), name, trace, null, found.reached(), true, found.stored());
    }

    /**
     * Explains a row that a later join keeps. The source row that it came from is either in {@code firsts} or was not
     * recorded.
     */
    JoinArrival ofKeptLater(Scan scan, Join join, RowAtJoin found, List<JoinArrival> firsts) {
        builder.mayLackResults();
        String kept = "the join with %s %s a row with %s."
                .formatted(Phrases.scan(plan, join.scan(Side.RIGHT)), found.verb(), slots(join, found.row()));
        int end = join.scan(Side.LEFT).columns().size();
        RowTrace origin = firsts.stream()
                .filter(first -> join.left().storedColumns().stream()
                        .filter(slot -> slot < end)
                        .allMatch(slot -> Objects.equals(
                                first.row().values()[slot], found.row().values()[slot])))
                .map(JoinArrival::trace)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        String name = "a row of " + Phrases.scan(plan, scan);
        RowTrace trace = origin != null
                ? origin.say("Further on, " + kept)
                : builder.begin(scan, name, timeOf(scan, join.left().node(), found.row()), "In the state, " + kept);
        return new JoinArrival(found.row(), name, trace, null, found.reached(), true, found.stored());
    }

    private void unreadable(
            Scan scan,
            String name,
            Input.Unreadable bad,
            RecordedRow seen,
            @Nullable RowSelector subjects,
            List<RowSelector> wanted) {
        String text = Phrases.text(bad.raw().strip());
        String verdict = seen.lateAt().isPresent()
                ? "was late"
                : "was rejected: " + Objects.requireNonNullElse(seen.reason(), bad.reason());
        Optional<Key> mentioned = subjects == null ? Optional.empty() : subjects.mentionedIn(bad.raw());
        if (subjects != null && mentioned.isPresent()) {
            String opening =
                    "%s mentions %s: %s".formatted(Phrases.capital(name), subjects.words(mentioned.get()), text);
            Explanation.Outcome outcome =
                    seen.lateAt().isPresent() ? Explanation.Outcome.LATE : Explanation.Outcome.REJECTED;
            builder.begin(scan, name, OptionalLong.empty(), opening).say(outcome, "It " + verdict + ".");
        } else {
            wanted.forEach(each ->
                    each.mentionedIn(bad.raw()).ifPresent(key -> mention(builder, name, each.words(key), verdict)));
        }
    }

    /** Adds a near miss for an unreadable record that may have been a partner. */
    static void mention(ExplanationBuilder builder, String name, String key, String verdict) {
        builder.nearMiss(name, () -> "Near miss: %s mentions %s, but %s.".formatted(name, key, verdict));
    }

    private void late(RowTrace trace, Feed feed, RecordedRow seen, long time) {
        long watermark = seen.lateAt().getAsLong();
        boolean byWindows = lateness.goesByWindows(feed);
        long lastInTime = lateness.lastInTime(feed, time);
        if (watermark <= lastInTime) {
            trace.say(Explanation.Outcome.LATE, "It was late: it came when all input had ended.");
            return;
        }
        long behind = watermark - lastInTime;
        String ended = byWindows ? "its window ended at %s, and ".formatted(Phrases.time(lastInTime + 1, time)) : "";
        trace.say(
                Explanation.Outcome.LATE,
                "It was late by %s, so it took no part in the %s: %sthe watermark was at %s when it came%s."
                        .formatted(
                                Phrases.span(byWindows ? behind - 1 : behind),
                                Question.isChain(plan) ? "join" : "query",
                                ended,
                                Phrases.time(watermark, time),
                                seen.arrived().isPresent()
                                        ? ", at "
                                                + Phrases.time(seen.arrived().getAsLong() / 1_000_000 * 1_000_000, time)
                                                + " by the clock"
                                        : ""));
        long delay = Times.micros(feed.watermark());
        long enough = Times.windowStart(behind + 999_999, 1_000_000);
        trace.say(
                isOfFiles
                        ? "An earlier row of its file is dated %s. With a watermark of %s on %s, in place of %s, it would have been in time."
                                .formatted(
                                        Phrases.time(watermark + delay, time),
                                        Phrases.span(delay + enough),
                                        feed.name(),
                                        Phrases.span(delay))
                        : "With each source's watermark %s longer, it would have been in time."
                                .formatted(Phrases.span(enough)));
    }

    private String slots(Join join, Row row) {
        return join.left().storedColumns().stream()
                .map(join.left().node().columns()::get)
                .filter(column -> row.values()[column.index()] != null)
                .map(column -> plan.scanOf(column).alias() + "." + column.column() + " "
                        + Phrases.value(column.type(), row.values()[column.index()]))
                .collect(Collectors.joining(", "));
    }

    /** Returns the event time that a scan has contributed to a node's row. */
    private static OptionalLong timeOf(Scan scan, Node node, Row row) {
        OptionalInt slot = node.timeOf(scan);
        return slot.isPresent() && row.values()[slot.getAsInt()] instanceof Long time
                ? OptionalLong.of(time)
                : OptionalLong.empty();
    }
}
