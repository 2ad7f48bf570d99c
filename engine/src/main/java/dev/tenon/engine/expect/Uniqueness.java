package dev.tenon.engine.expect;

import dev.tenon.core.operator.Key;
import dev.tenon.core.spec.Expectation;
import dev.tenon.core.time.Times;
import dev.tenon.state.codec.RowLayout;
import dev.tenon.state.keyed.StoredTimeBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The digests of the values that a rule of {@code unique} has seen, by their rows' times. */
final class Uniqueness {
    final StoredTimeBuffer buffer;

    private final Expectation.Unique rule;
    private final long withinMicros;

    Uniqueness(Expectation expectation, Expectation.Unique rule) {
        this.rule = rule;
        this.withinMicros = Times.micros(rule.within());
        this.buffer = new StoredTimeBuffer(nameOf(expectation, rule), RowLayout.EMPTY, false, 0);
    }

    static String nameOf(Expectation expectation, Expectation.Unique rule) {
        return Expectations.UNIQUE_BUFFER + expectation.id() + rule.names();
    }

    void fetch(List<@Nullable Object[]> rows, long time) {
        buffer.prepare(rows.stream().mapToLong(this::digestOf).toArray(), time);
    }

    /**
     * Returns whether another row within the rule's span had these values. As in SQL, values that include a NULL equal
     * no others.
     */
    boolean isRepeat(@Nullable Object[] values, long time) {
        return !hasNull(values) && buffer.holds(digestOf(values), time - withinMicros, time + withinMicros);
    }

    void add(@Nullable Object[] values, long time) {
        if (!hasNull(values) && time >= buffer.keepFrom()) {
            buffer.addDigest(digestOf(values), time);
        }
    }

    /**
     * Removes the values that no later row can repeat. Returns false if more is due than the transaction has room for.
     *
     * @param earliestToCome no row that is still to be judged has an earlier time
     */
    boolean sweep(long earliestToCome) {
        return buffer.expire(earliestToCome - withinMicros, null);
    }

    private boolean hasNull(@Nullable Object[] values) {
        return rule.columns().stream().anyMatch(column -> values[column] == null);
    }

    private long digestOf(@Nullable Object[] values) {
        return Key.ofColumns(rule.columns(), values).digest();
    }
}
