package dev.tenon.tools.init;

import dev.tenon.core.value.Timestamps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The joins that were guessed between the samples. One stream comes first, and each other sample joins an earlier one.
 *
 * @param steps the joins in order, with streams that are joined by time first and tables last
 * @param unlinked the samples for which no key was found
 */
record InferredJoins(SampleProfile first, List<JoinStep> steps, List<SampleProfile> unlinked) {
    /** A row referred to this long after its time is taken for an entity, such as a customer, and not an event. */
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

    static InferredJoins of(List<SampleProfile> profiles) throws IOException {
        SampleProfile first = profiles.stream()
                .filter(profile -> profile.time().isPresent())
                .findFirst()
                .or(() -> profiles.stream()
                        .filter(profile -> !profile.changeEvents())
                        .max(Comparator.comparingLong(profile -> profile.trial().rows())))
                .orElseThrow();
        List<SampleProfile> waiting = new ArrayList<>(profiles);
        waiting.remove(first);
        waiting.sort(
                Comparator.comparing((SampleProfile profile) -> profile.time().isEmpty())
                        .thenComparing(SampleProfile::changeEvents));
        List<SampleProfile> joined = new ArrayList<>(List.of(first));
        List<JoinStep> steps = new ArrayList<>();
        for (Optional<KeyGuess> key = next(joined, waiting); key.isPresent(); key = next(joined, waiting)) {
            steps.add(step(key.get()));
            joined.add(key.get().right());
            waiting.remove(key.get().right());
        }
        return new InferredJoins(first, List.copyOf(steps), List.copyOf(waiting));
    }

    private static Optional<KeyGuess> next(List<SampleProfile> joined, List<SampleProfile> waiting) {
        List<SampleProfile> timed =
                joined.stream().filter(profile -> profile.time().isPresent()).toList();
        for (SampleProfile profile : waiting) {
            Optional<KeyGuess> key = KeyGuess.best(profile.time().isPresent() ? timed : joined, profile);
            if (key.isPresent()) {
                return key;
            }
        }
        return Optional.empty();
    }

    private static JoinStep step(KeyGuess key) throws IOException {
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
        return steps.stream().anyMatch(step -> step instanceof ByRetention);
    }

    /** Every sample, in the order of the query. */
    List<SampleProfile> profiles() {
        List<SampleProfile> all = new ArrayList<>(List.of(first));
        steps.forEach(step -> all.add(step.key().right()));
        all.addAll(unlinked);
        return all;
    }

    /** The key of a sample that is to be a table. */
    OptionalInt tableKey(SampleProfile profile) {
        for (JoinStep step : steps) {
            if (step instanceof ToTable table && table.key().right().equals(profile)) {
                return OptionalInt.of(table.tableKey());
            }
        }
        return profile.changeKey();
    }
}
