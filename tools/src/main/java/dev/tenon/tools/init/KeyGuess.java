package dev.tenon.tools.init;

import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Two columns that might join their samples, judged by their names and by the values of the first rows.
 *
 * @param overlap the share of the smaller set of values that the other has too
 */
record KeyGuess(
        SampleProfile left, int leftColumn, SampleProfile right, int rightColumn, double overlap, double score) {
    private static final double STRONG_NAME = 4;
    private static final double SAME_NAME = 2;
    private static final double EACH_ITS_OWN_ID = 1;

    /** Columns whose names have nothing in common are compared in pairs, so only so many of a sample take part. */
    private static final int MOST_COMPARED_BY_VALUES = 50;

    /** A column that could be a key, with the sorted hash codes of its distinct values. */
    @SuppressWarnings("ArrayRecordComponent") // a wide sample has too many values to box
    private record Candidate(SampleProfile profile, int position, int[] values) {
        Column column() {
            return profile.column(position);
        }

        double uniqueness() {
            return values.length / (double) Math.max(1, profile.trial().head().size());
        }

        /** Returns the column's own name, and those by which another sample would refer to it. */
        Set<String> names() {
            Set<String> names = new TreeSet<>(NameHints.references(profile.name(), column().name()));
            names.add(NameHints.squeezed(column().name()));
            return names;
        }

        /**
         * Whether shared values count as evidence. Integers overlap by chance, so they also need a name that suggests a
         * key.
         */
        boolean mayMatchByValues() {
            return column().type() == Type.STRING || NameHints.suggestsKey(column().name());
        }
    }

    /** The best key between a sample and any of some earlier ones; the earliest wins a tie. */
    static Optional<KeyGuess> best(List<SampleProfile> earlier, SampleProfile right) {
        List<Candidate> rightCandidates = candidates(right);
        return earlier.stream()
                .flatMap(left -> guesses(candidates(left), rightCandidates).stream())
                .max(Comparator.comparingDouble(KeyGuess::score));
    }

    private static List<KeyGuess> guesses(List<Candidate> lefts, List<Candidate> rights) {
        Map<String, List<Candidate>> rightsByName = new HashMap<>();
        rights.forEach(right -> right.names()
                .forEach(name -> rightsByName
                        .computeIfAbsent(name, any -> new ArrayList<>())
                        .add(right)));
        List<Candidate> leftsByValues = comparedByValues(lefts);
        List<Candidate> rightsByValues = comparedByValues(rights);
        List<KeyGuess> guesses = new ArrayList<>();
        for (Candidate left : lefts) {
            Set<Candidate> partners = new TreeSet<>(Comparator.comparingInt(Candidate::position));
            left.names().forEach(name -> partners.addAll(rightsByName.getOrDefault(name, List.of())));
            if (leftsByValues.stream().anyMatch(each -> each.position() == left.position())) {
                partners.addAll(rightsByValues);
            }
            partners.forEach(right -> judge(left, right).ifPresent(guesses::add));
        }
        return guesses;
    }

    private static List<Candidate> comparedByValues(List<Candidate> candidates) {
        return candidates.stream()
                .filter(Candidate::mayMatchByValues)
                .sorted(Comparator.comparingDouble(Candidate::uniqueness).reversed())
                .limit(MOST_COMPARED_BY_VALUES)
                .toList();
    }

    private static List<Candidate> candidates(SampleProfile profile) {
        return profile.positions()
                .filter(at -> profile.column(at).type() == Type.STRING
                        || profile.column(at).type() == Type.LONG)
                .filter(at -> !NameHints.isCalendarPart(profile.column(at).name()))
                .mapToObj(at -> new Candidate(profile, at, distinctValues(profile, at)))
                .toList();
    }

    private static int[] distinctValues(SampleProfile profile, int position) {
        int[] hashes = profile.trial().head().stream()
                .map(row -> row[position])
                .filter(Objects::nonNull)
                .mapToInt(value -> value.toString().hashCode())
                .sorted()
                .toArray();
        return IntStream.range(0, hashes.length)
                .filter(at -> at == 0 || hashes[at] != hashes[at - 1])
                .map(at -> hashes[at])
                .toArray();
    }

    private static Optional<KeyGuess> judge(Candidate left, Candidate right) {
        long shared = IntStream.of(left.values())
                .filter(value -> Arrays.binarySearch(right.values(), value) >= 0)
                .count();
        double overlap = shared / (double) Math.max(1, Math.min(left.values().length, right.values().length));
        double uniqueness = Math.max(left.uniqueness(), right.uniqueness());
        double names = nameScore(left, right);
        boolean byValuesAlone =
                overlap >= 0.5 && uniqueness >= 0.5 && left.mayMatchByValues() && right.mayMatchByValues();
        if (names < STRONG_NAME && (names == 0 ? !byValuesAlone : shared == 0)) {
            return Optional.empty();
        }
        return Optional.of(new KeyGuess(
                left.profile(),
                left.position(),
                right.profile(),
                right.position(),
                overlap,
                names + 3 * overlap + 2 * uniqueness));
    }

    private static double nameScore(Candidate left, Candidate right) {
        String leftName = left.column().name();
        String rightName = right.column().name();
        if (NameHints.refersTo(leftName, right.profile().name(), rightName)
                || NameHints.refersTo(rightName, left.profile().name(), leftName)) {
            return STRONG_NAME;
        }
        if (!NameHints.squeezed(leftName).equals(NameHints.squeezed(rightName))) {
            return 0;
        }
        return leftName.equalsIgnoreCase("id")
                ? EACH_ITS_OWN_ID
                : NameHints.suggestsKey(leftName) ? STRONG_NAME : SAME_NAME;
    }
}
