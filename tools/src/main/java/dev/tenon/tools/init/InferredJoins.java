package dev.tenon.tools.init;

import dev.tenon.core.value.Timestamps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * The joins that were guessed between the samples. One stream comes first, and each other sample joins an earlier one.
 *
 * @param joinSteps the joins in order, with streams that are joined by time first and tables last
 * @param unlinked the samples for which no key was found
 */
record InferredJoins(SampleProfile first, List<JoinStep> joinSteps, List<SampleProfile> unlinked) {
    /**
     * A row that is referred to this long after its time is taken for an entity, such as a customer, and not an event.
     */
    private static final long LONG_LIVED_MICROS = 30 * Timestamps.MICROS_PER_DAY;

    /** How one sample joins. */
    sealed interface JoinStep {
        KeyGuess key();
    }

    /** An interval join of two streams. The gaps are empty if the samples hold no matching pair. */
    record ByTime(KeyGuess key, Optional<TimeDifferences> gaps) implements JoinStep {}

    /** A join with a stream that has no time, so that only the retention bounds it. */
    record ByRetention(KeyGuess key) implements JoinStep {}

    record ToTable(KeyGuess key, int tableKey) implements JoinStep {}

    static InferredJoins of(List<SampleProfile> surveys) throws IOException {
        SampleProfile first = surveys.stream()
                .filter(survey -> survey.time().isPresent())
                .findFirst()
                .or(() -> surveys.stream()
                        .filter(survey -> !survey.changeEvents())
                        .max(Comparator.comparingLong(survey -> survey.trial().rows())))
                .orElseThrow();
        List<SampleProfile> waiting = new ArrayList<>(surveys);
        waiting.remove(first);
        waiting.sort(
                Comparator.comparing((SampleProfile survey) -> survey.time().isEmpty())
                        .thenComparing(SampleProfile::changeEvents));
        List<SampleProfile> joined = new ArrayList<>(List.of(first));
        List<JoinStep> joinSteps = new ArrayList<>();
        for (Optional<KeyGuess> key = next(joined, waiting); key.isPresent(); key = next(joined, waiting)) {
            joinSteps.add(joinStep(key.get()));
            joined.add(key.get().right());
            waiting.remove(key.get().right());
        }
        return new InferredJoins(first, List.copyOf(joinSteps), List.copyOf(waiting));
    }

    private static Optional<KeyGuess> next(List<SampleProfile> joined, List<SampleProfile> waiting) {
        List<SampleProfile> timed =
                joined.stream().filter(survey -> survey.time().isPresent()).toList();
        for (SampleProfile survey : waiting) {
            Optional<KeyGuess> key = KeyGuess.best(survey.time().isPresent() ? timed : joined, survey);
            if (key.isPresent()) {
                return key;
            }
        }
        return Optional.empty();
    }

    private static JoinStep joinStep(KeyGuess key) throws IOException {
        SampleProfile right = key.right();
        if (right.changeEvents()) {
            return new ToTable(key, right.changeKey().orElseThrow());
        }
        if (right.time().isPresent()) {
            Optional<TimeDifferences> gaps = TimeDifferences.between(key);
            boolean longLived = gaps.isPresent() && gaps.get().leastMicros() < -LONG_LIVED_MICROS;
            return longLived && right.isUnique(key.rightColumn())
                    ? new ToTable(key, key.rightColumn())
                    : new ByTime(key, gaps);
        }
        return right.isUnique(key.rightColumn()) ? new ToTable(key, key.rightColumn()) : new ByRetention(key);
    }

    boolean needsRetention() {
        return joinSteps.stream().anyMatch(joinStep -> joinStep instanceof ByRetention);
    }

    /** Every sample, in the order of the query. */
    List<SampleProfile> surveys() {
        return Stream.of(
                        Stream.of(first),
                        joinSteps.stream().map(joinStep -> joinStep.key().right()),
                        unlinked.stream())
                .flatMap(part -> part)
                .toList();
    }

    /** The key of a sample that is to be a table. */
    OptionalInt tableKey(SampleProfile survey) {
        for (JoinStep joinStep : joinSteps) {
            if (joinStep instanceof ToTable table && table.key().right().equals(survey)) {
                return OptionalInt.of(table.tableKey());
            }
        }
        return survey.changeKey();
    }
}
