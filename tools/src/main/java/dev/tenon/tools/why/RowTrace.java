package dev.tenon.tools.why;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A node in the tree of sentences that explains one row. */
final class RowTrace {
    /** An outcome and, if it was at a join, a phrase such as " in payments". The worst sorts first. */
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

    /** Adds a sentence below this one, and returns its node. */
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

    /** Returns a detached node whose sentences are not shown, although its outcomes count. */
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
