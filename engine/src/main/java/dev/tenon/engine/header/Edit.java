package dev.tenon.engine.header;

import dev.tenon.join.time.Times;
import dev.tenon.join.value.Durations;
import dev.tenon.join.value.Timestamps;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One difference between two definitions of a pipeline.
 *
 * @param settleMicros for {@link Effect#FROM_NOW}: how far past the rows so far the results are still affected
 */
public record Edit(Effect effect, String text, long settleMicros) {
    /** What it means for the stored state. */
    public enum Effect {
        COMPATIBLE,
        /** The state is kept, but it lacks something that the new definition would have kept. */
        FROM_NOW,
        REBUILD
    }

    private static final Pattern INTERVAL =
            Pattern.compile("an interval of (-?\\d+) to (-?\\d+) microseconds( from .*)");

    public static Edit of(Effect effect, String text) {
        return new Edit(effect, text, 0);
    }

    /** For a trait that decides what is kept. Only an interval's bound can change under live state. */
    static Edit ofTrait(String name, Definition.Trait before, Definition.Trait after) {
        Matcher old = INTERVAL.matcher(before.signature());
        Matcher now = INTERVAL.matcher(after.signature());
        if (!old.matches() || !now.matches() || !old.group(3).equals(now.group(3))) {
            return of(Effect.REBUILD, wasAndIs(name, readable(before), readable(after)));
        }
        long wider = Math.max(
                Long.parseLong(old.group(1)) - Long.parseLong(now.group(1)),
                Long.parseLong(now.group(2)) - Long.parseLong(old.group(2)));
        String text = wasAndIs(name.replace("the form", "the bound"), span(old), span(now));
        return wider > 0
                ? new Edit(Effect.FROM_NOW, text + ", which is wider", wider)
                : of(Effect.COMPATIBLE, text + ", which is narrower");
    }

    public static String wasAndIs(String name, String before, String after) {
        return "%s was %s, and is now %s".formatted(name, before, after);
    }

    /** The earliest event time from which results are exactly those of the new definition; empty if all are. */
    public static OptionalLong exactFrom(List<Edit> edits, long greatestTime) {
        return greatestTime == Times.BEGINNING || edits.stream().noneMatch(edit -> edit.effect() == Effect.FROM_NOW)
                ? OptionalLong.empty()
                : OptionalLong.of(Times.windowStart(
                                greatestTime
                                        + edits.stream()
                                                .mapToLong(Edit::settleMicros)
                                                .sum(),
                                Timestamps.MICROS_PER_SECOND)
                        + Timestamps.MICROS_PER_SECOND);
    }

    /** With an interval's bound as people write it. */
    public static String readable(Definition.Trait trait) {
        Matcher interval = INTERVAL.matcher(trait.text());
        return interval.matches() ? "an interval of " + span(interval) + interval.group(3) : trait.text();
    }

    private static String span(Matcher interval) {
        return Durations.format(Durations.ofMicros(Long.parseLong(interval.group(1)))) + " to "
                + Durations.format(Durations.ofMicros(Long.parseLong(interval.group(2))));
    }
}
