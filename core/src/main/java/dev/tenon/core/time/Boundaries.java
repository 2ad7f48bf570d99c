package dev.tenon.core.time;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneOffsetTransitionRule;
import java.time.zone.ZoneRules;
import java.util.LongSummaryStatistics;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The times at which a zone's clocks show a multiple of a period, plus an offset.
 *
 * <p>A period that divides the zone's clock changes, such as a minute, keeps its length through them. Any other follows
 * the clocks, so a day can have 23 or 25 hours. A boundary that the clocks skip is at the moment when they jump, and one
 * that they show twice is at the first.
 */
final class Boundaries {
    /** Earlier offsets are left out of the choice, since many were odd numbers of seconds. */
    private static final Instant MODERN_TIMES = Instant.parse("1990-01-01T00:00:00Z");

    private static final long SECOND = 1_000_000;

    private final long period;
    private final long offset;

    /** Null if the boundaries are evenly spaced. */
    private final @Nullable ZoneRules rules;

    private final long shiftMicros;

    private Boundaries(long period, long offset, @Nullable ZoneRules rules, long shiftMicros) {
        this.period = period;
        this.offset = offset;
        this.rules = rules;
        this.shiftMicros = shiftMicros;
    }

    static Boundaries of(long period, long offset, ZoneId zone) {
        ZoneRules rules = zone.getRules();
        long first = rules.getOffset(MODERN_TIMES).getTotalSeconds() * SECOND;
        LongSummaryStatistics range = offsets(rules).summaryStatistics();
        return offsets(rules).allMatch(each -> (each - first) % period == 0)
                ? new Boundaries(period, offset - first, null, 0)
                : new Boundaries(period, offset, rules, range.getMax() - range.getMin());
    }

    private static LongStream offsets(ZoneRules rules) {
        return Stream.of(
                        Stream.of(rules.getOffset(MODERN_TIMES)),
                        rules.getTransitions().stream()
                                .filter(change -> change.getInstant().isAfter(MODERN_TIMES))
                                .map(ZoneOffsetTransition::getOffsetAfter),
                        rules.getTransitionRules().stream().map(ZoneOffsetTransitionRule::getOffsetAfter))
                .flatMap(Function.identity())
                .mapToLong(each -> each.getTotalSeconds() * SECOND);
    }

    /** Returns the boundaries that are this much later, with the same indexes. */
    Boundaries plus(long micros) {
        return new Boundaries(period, offset + micros, rules, shiftMicros);
    }

    /** The most by which clock changes can lengthen or shorten the time between two boundaries. */
    long shiftMicros() {
        return shiftMicros;
    }

    long at(long index) {
        long local = index * period + offset;
        if (rules == null) {
            return local;
        }
        LocalDateTime shown = LocalDateTime.ofEpochSecond(Math.floorDiv(local, SECOND), 0, ZoneOffset.UTC);
        ZoneOffsetTransition change = rules.getTransition(shown);
        return change != null && change.isGap()
                ? change.toEpochSecond() * SECOND
                : local - rules.getOffset(shown).getTotalSeconds() * SECOND;
    }

    /** Returns the index of the last boundary at or before a time. */
    long indexOf(long time) {
        if (rules == null) {
            return Math.floorDiv(time - offset, period);
        }
        Instant instant = Instant.ofEpochSecond(Math.floorDiv(time, SECOND));
        long index = Math.floorDiv(time + rules.getOffset(instant).getTotalSeconds() * SECOND - offset, period);
        // In a repeated hour, the clocks have already shown later times.
        while (at(index + 1) <= time) {
            index++;
        }
        return index;
    }

    long floor(long time) {
        return at(indexOf(time));
    }

    long higher(long time) {
        return at(indexOf(time) + 1);
    }
}
