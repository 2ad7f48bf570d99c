package dev.tenon.functions.init;

import dev.tenon.join.spec.Column;
import dev.tenon.join.value.Type;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Two columns that might join their samples, judged by their names and by the values of the first rows.
 *
 * @param overlap the share of the smaller set of values that the other has too
 */
record KeyGuess(Survey left, int leftColumn, Survey right, int rightColumn, double overlap, double score) {
    private static final double STRONG_NAME = 4;
    private static final double SAME_NAME = 2;
    private static final double EACH_ITS_OWN_ID = 1;

    private record Candidate(Survey survey, int position, Set<String> values) {
        Column column() {
            return survey.column(position);
        }

        double uniqueness() {
            return values.size() / (double) Math.max(1, survey.trial().head().size());
        }
    }

    /** The best key between a sample and any of some earlier ones; the earliest wins a tie. */
    static Optional<KeyGuess> best(List<Survey> earlier, Survey right) {
        List<Candidate> rightCandidates = candidates(right);
        return earlier.stream()
                .flatMap(left -> candidates(left).stream())
                .flatMap(left -> rightCandidates.stream().flatMap(other -> judge(left, other).stream()))
                .max(Comparator.comparingDouble(KeyGuess::score));
    }

    private static List<Candidate> candidates(Survey survey) {
        return survey.positions()
                .filter(at -> survey.column(at).type() == Type.STRING
                        || survey.column(at).type() == Type.LONG)
                .filter(at -> !Words.isCalendarPart(survey.column(at).name()))
                .mapToObj(at -> new Candidate(
                        survey,
                        at,
                        survey.trial().head().stream()
                                .map(row -> row[at])
                                .filter(Objects::nonNull)
                                .map(Object::toString)
                                .collect(Collectors.toSet())))
                .toList();
    }

    private static Optional<KeyGuess> judge(Candidate left, Candidate right) {
        Set<String> smaller = left.values().size() < right.values().size() ? left.values() : right.values();
        long shared = smaller.stream()
                .filter(value -> left.values().contains(value) && right.values().contains(value))
                .count();
        double overlap = shared / (double) Math.max(1, smaller.size());
        double uniqueness = Math.max(left.uniqueness(), right.uniqueness());
        double names = nameScore(left, right);
        // Whole numbers overlap by chance, so they need a name that speaks for them.
        boolean byValuesAlone = overlap >= 0.5
                && uniqueness >= 0.5
                && Stream.of(left, right)
                        .allMatch(side -> side.column().type() == Type.STRING
                                || Words.suggestsKey(side.column().name()));
        if (names < STRONG_NAME && (names == 0 ? !byValuesAlone : shared == 0)) {
            return Optional.empty();
        }
        return Optional.of(new KeyGuess(
                left.survey(),
                left.position(),
                right.survey(),
                right.position(),
                overlap,
                names + 3 * overlap + 2 * uniqueness));
    }

    private static double nameScore(Candidate left, Candidate right) {
        String leftName = left.column().name();
        String rightName = right.column().name();
        if (Words.refersTo(leftName, right.survey().name(), rightName)
                || Words.refersTo(rightName, left.survey().name(), leftName)) {
            return STRONG_NAME;
        }
        if (!Words.squeezed(leftName).equals(Words.squeezed(rightName))) {
            return 0;
        }
        return leftName.equalsIgnoreCase("id")
                ? EACH_ITS_OWN_ID
                : Words.suggestsKey(leftName) ? STRONG_NAME : SAME_NAME;
    }
}
