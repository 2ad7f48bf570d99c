package dev.tenon.tools.why;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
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

    /** The stories that this one shares with other rows, such as that of a group. Their outcomes count here too. */
    private final Set<RowTrace> shared;

    private final boolean isSilent;

    RowTrace(String text) {
        this(text, new TreeSet<>(Set.of(new Fate(Explanation.Outcome.ACCEPTED, ""))), new HashSet<>(), false);
    }

    private RowTrace(String text, NavigableSet<Fate> fates, Set<RowTrace> shared, boolean isSilent) {
        this.text = text;
        this.fates = fates;
        this.shared = shared;
        this.isSilent = isSilent;
    }

    /** Returns a story that keeps only its outcomes, for rows that were not asked about. */
    static RowTrace silent() {
        return new RowTrace("", new TreeSet<>(), Set.of(), true);
    }

    /** Begins a story that this row and others can {@link #share}. */
    RowTrace toShare(String opening) {
        return isSilent ? this : new RowTrace(opening);
    }

    void share(RowTrace story) {
        if (!isSilent) {
            below.add(story);
            shared.add(story);
        }
    }

    boolean has(Explanation.Outcome outcome) {
        return fates.stream().anyMatch(fate -> fate.outcome() == outcome);
    }

    /** Adds a sentence below this one, and returns its node. */
    RowTrace say(String sentence) {
        if (isSilent) {
            return this;
        }
        RowTrace next = new RowTrace(sentence, fates, shared, false);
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
        return new RowTrace("", fates, shared, isSilent);
    }

    Fate fate() {
        return shared.stream()
                .map(RowTrace::fate)
                .reduce(fates.first(), BinaryOperator.minBy(Comparator.naturalOrder()));
    }

    Stream<Explanation.Line> lines(int depth) {
        return Stream.concat(
                Stream.of(new Explanation.Line(depth, text)), below.stream().flatMap(next -> next.lines(depth + 1)));
    }
}
