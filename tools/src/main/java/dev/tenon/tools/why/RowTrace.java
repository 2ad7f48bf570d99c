package dev.tenon.tools.why;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A place in the explanation of one row, at which sentences are added. */
final class RowTrace {
    /** An outcome, and for one at a join, as in " in payments", where. The worst comes first. */
    record Fate(Explanation.Outcome outcome, String where) implements Comparable<Fate> {
        @Override
        public int compareTo(Fate other) {
            return outcome != other.outcome ? outcome.compareTo(other.outcome) : where.compareTo(other.where);
        }

        boolean isFine() {
            return outcome == Explanation.Outcome.MATCHED || outcome == Explanation.Outcome.ACCEPTED;
        }
    }

    private final String text;
    private final List<RowTrace> below = new ArrayList<>();
    private final NavigableSet<Fate> fates;

    RowTrace(String text) {
        this(text, new TreeSet<>(Set.of(new Fate(Explanation.Outcome.ACCEPTED, ""))));
    }

    private RowTrace(String text, NavigableSet<Fate> fates) {
        this.text = text;
        this.fates = fates;
    }

    /** Gives the place below the new sentence. */
    RowTrace say(String sentence) {
        RowTrace next = new RowTrace(sentence, fates);
        below.add(next);
        return next;
    }

    RowTrace say(Explanation.Outcome outcome, String sentence) {
        fates.add(new Fate(outcome, ""));
        return say(sentence);
    }

    void unmatched(String other, String sentence) {
        fates.add(new Fate(Explanation.Outcome.UNMATCHED, " in " + other));
        say(sentence);
    }

    void waiting(String other, String sentence) {
        fates.add(new Fate(Explanation.Outcome.WAITING, " for " + other));
        say(sentence);
    }

    /** A place whose sentences are not told, though their outcomes count. */
    RowTrace untold() {
        return new RowTrace("", fates);
    }

    Fate fate() {
        return fates.first();
    }

    Stream<Explanation.Line> lines(int depth) {
        return Stream.concat(
                Stream.of(new Explanation.Line(depth, text)), below.stream().flatMap(next -> next.lines(depth + 1)));
    }
}
