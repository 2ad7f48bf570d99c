package dev.tenon.tools.why;

import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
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

/** Begins a row's story: which row it is, and whether it was let into the joins. */
final class Openings {
    private final Inquiry.Case inquiry;
    private final Plan plan;
    private final Draft draft;

    Openings(Inquiry.Case inquiry) {
        this.inquiry = inquiry;
        this.plan = inquiry.plan();
        this.draft = inquiry.draft();
    }

    /** Empty for what could not be read. */
    Optional<Link> of(Scan scan, Seen seen, @Nullable Wanted subjects, List<Wanted> wanted) {
        Feed feed = scan.feed();
        String name = Words.name(feed, seen.origin());
        if (seen.input() instanceof Input.Unreadable bad) {
            unreadable(scan, name, bad, seen, subjects, wanted);
            return Optional.empty();
        }
        @Nullable Object[] values = ((Input.StreamRow) seen.input()).values();
        Row row = Row.of(seen.id(), scan, values);
        OptionalLong time = timeOf(scan, scan, row);
        Optional<String> filtered = Words.failing(scan.filter(), row.slots());
        String barred = seen.lateAt().isPresent()
                ? "was late"
                : seen.reason() != null
                        ? "was rejected"
                        : filtered.map(why -> "fails the WHERE: " + why).orElse(null);
        Tale tale = null;
        if (subjects != null && subjects.isIn(values)) {
            String kind = name.endsWith(" of " + Words.scan(plan, scan))
                    ? " has "
                    : " is a row of %s with ".formatted(Words.scan(plan, scan));
            tale = draft.begin(
                    scan,
                    name,
                    time,
                    Words.capital(name) + kind + Words.columns(feed, IntStream.range(0, values.length), values) + ".");
            if (seen.lateAt().isPresent() && time.isPresent()) {
                late(tale, feed, seen, time.getAsLong());
            } else if (seen.reason() != null) {
                tale.say(Story.Outcome.REJECTED, "It was rejected: " + seen.reason() + ".");
            } else if (barred != null) {
                tale.say(Story.Outcome.FILTERED, "It " + barred + ".");
            } else if (seen.isPartial() && !plan.isStateless()) {
                draft.mayLackResults();
            }
        }
        return Optional.of(new Link(row, name, tale, barred, Link.Reached.at(seen.arrived()), seen.isPartial(), null));
    }

    /** A source's row whose arrival is on no record. */
    Link ofKept(Scan scan, AtJoin found, @Nullable Object[] values, boolean isSubject) {
        OptionalLong time = timeOf(scan, scan, found.row());
        String name = "a row of " + Words.scan(plan, scan);
        Tale tale = null;
        if (isSubject) {
            Plan.Port port = plan.readersOf(scan).get(0);
            IntStream stored = port.node().storedColumns(port.input()).stream().mapToInt(scan.projection()::get);
            tale = draft.begin(
                    scan,
                    name,
                    time,
                    "The state %s %s with %s."
                            .formatted(found.verb(), name, Words.columns(scan.feed(), stored, values)));
            draft.mayLackResults();
        }
        return new Link(found.row(), name, tale, null, found.reached(), true, found.stored());
    }

    /** A row that has come through earlier joins, from a subject that is on no record or is among these. */
    Link ofKeptLater(Scan scan, Join join, AtJoin found, List<Link> firsts) {
        draft.mayLackResults();
        String kept = "the join with %s %s a row with %s."
                .formatted(Words.scan(plan, join.scan(Side.RIGHT)), found.verb(), slots(join, found.row()));
        int end = join.scan(Side.LEFT).columns().size();
        Tale origin = firsts.stream()
                .filter(first -> join.left().storedColumns().stream()
                        .filter(slot -> slot < end)
                        .allMatch(slot -> Objects.equals(
                                first.row().slots()[slot], found.row().slots()[slot])))
                .map(Link::tale)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        String name = "a row of " + Words.scan(plan, scan);
        Tale tale = origin != null
                ? origin.say("Further on, " + kept)
                : draft.begin(scan, name, timeOf(scan, join.left().node(), found.row()), "In the state, " + kept);
        return new Link(found.row(), name, tale, null, found.reached(), true, found.stored());
    }

    private void unreadable(
            Scan scan, String name, Input.Unreadable bad, Seen seen, @Nullable Wanted subjects, List<Wanted> wanted) {
        String text = Words.text(bad.raw().strip());
        String verdict = seen.lateAt().isPresent()
                ? "was late"
                : "was rejected: " + Objects.requireNonNullElse(seen.reason(), bad.reason());
        Optional<Key> mentioned = subjects == null ? Optional.empty() : subjects.mentionedIn(bad.raw());
        if (subjects != null && mentioned.isPresent()) {
            draft.begin(
                            scan,
                            name,
                            OptionalLong.empty(),
                            "%s mentions %s: %s".formatted(Words.capital(name), subjects.words(mentioned.get()), text))
                    .say(
                            seen.lateAt().isPresent() ? Story.Outcome.LATE : Story.Outcome.REJECTED,
                            "It " + verdict + ".");
        } else {
            wanted.forEach(each ->
                    each.mentionedIn(bad.raw()).ifPresent(key -> mention(draft, name, each.words(key), verdict)));
        }
    }

    /** Of something unreadable that may have been a partner. */
    static void mention(Draft draft, String name, String key, String verdict) {
        draft.nearMiss(name, () -> "Near miss: %s mentions %s, but %s.".formatted(name, key, verdict));
    }

    private void late(Tale tale, Feed feed, Seen seen, long time) {
        long watermark = seen.lateAt().getAsLong();
        long span = new Lateness(plan).spanMicros(feed);
        long lastInTime = Times.windowStart(time, span) + span - 1;
        if (watermark <= lastInTime) {
            tale.say(Story.Outcome.LATE, "It was late: it came when all input had ended.");
            return;
        }
        long behind = watermark - lastInTime;
        String ended = span == 1 ? "" : "its window ended at %s, and ".formatted(Words.time(lastInTime + 1, time));
        tale.say(
                Story.Outcome.LATE,
                "It was late by %s, so it took no part in the join: %sthe watermark was at %s when it came%s."
                        .formatted(
                                Words.span(span == 1 ? behind : behind - 1),
                                ended,
                                Words.time(watermark, time),
                                seen.arrived().isPresent()
                                        ? ", at " + Words.time(seen.arrived().getAsLong() / 1_000_000 * 1_000_000, time)
                                                + " by the clock"
                                        : ""));
        long delay = Times.micros(feed.watermark());
        long enough = Times.windowStart(behind + 999_999, 1_000_000);
        tale.say(
                inquiry.state() == null
                        ? "An earlier row of its file is dated %s. With a watermark of %s on %s, in place of %s, it would have been in time."
                                .formatted(
                                        Words.time(watermark + delay, time),
                                        Words.span(delay + enough),
                                        feed.name(),
                                        Words.span(delay))
                        : "With each source's watermark %s longer, it would have been in time."
                                .formatted(Words.span(enough)));
    }

    private String slots(Join join, Row row) {
        return join.left().storedColumns().stream()
                .map(join.left().node().columns()::get)
                .filter(column -> row.slots()[column.index()] != null)
                .map(column -> plan.scanOf(column).alias() + "." + column.column() + " "
                        + Words.value(column.type(), row.slots()[column.index()]))
                .collect(Collectors.joining(", "));
    }

    /** A scan's time, in a row of a node. */
    private static OptionalLong timeOf(Scan scan, Node node, Row row) {
        OptionalInt slot = node.timeOf(scan);
        return slot.isPresent() && row.slots()[slot.getAsInt()] instanceof Long time
                ? OptionalLong.of(time)
                : OptionalLong.empty();
    }
}
