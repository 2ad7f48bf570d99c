package dev.tenon.tools.why;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A place in the story of one row, at which sentences are added. */
final class Tale {
    /** An outcome, and for one at a join, as in " in payments", where. The worst comes first. */
    record Fate(Story.Outcome outcome, String where) implements Comparable<Fate> {
        @Override
        public int compareTo(Fate other) {
            return outcome != other.outcome ? outcome.compareTo(other.outcome) : where.compareTo(other.where);
        }

        boolean isFine() {
            return outcome == Story.Outcome.MATCHED || outcome == Story.Outcome.ACCEPTED;
        }
    }

    private final String text;
    private final List<Tale> below = new ArrayList<>();
    private final NavigableSet<Fate> fates;

    Tale(String text) {
        this(text, new TreeSet<>(Set.of(new Fate(Story.Outcome.ACCEPTED, ""))));
    }

    private Tale(String text, NavigableSet<Fate> fates) {
        this.text = text;
        this.fates = fates;
    }

    /** Gives the place below the new sentence. */
    Tale say(String sentence) {
        Tale next = new Tale(sentence, fates);
        below.add(next);
        return next;
    }

    Tale say(Story.Outcome outcome, String sentence) {
        fates.add(new Fate(outcome, ""));
        return say(sentence);
    }

    void unmatched(String other, String sentence) {
        fates.add(new Fate(Story.Outcome.UNMATCHED, " in " + other));
        say(sentence);
    }

    void waiting(String other, String sentence) {
        fates.add(new Fate(Story.Outcome.WAITING, " for " + other));
        say(sentence);
    }

    /** A place whose sentences are not told, though their outcomes count. */
    Tale untold() {
        return new Tale("", fates);
    }

    Fate fate() {
        return fates.first();
    }

    Stream<Story.Line> lines(int depth) {
        return Stream.concat(
                Stream.of(new Story.Line(depth, text)), below.stream().flatMap(next -> next.lines(depth + 1)));
    }
}
