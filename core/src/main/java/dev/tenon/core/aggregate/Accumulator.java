package dev.tenon.core.aggregate;

import dev.tenon.core.expr.Failures;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The running value of one aggregate. Its inputs are what {@link AggregateCall#input} returns, and its result does not
 * depend on their order. It knows nothing of DISTINCT: the caller adds each distinct input once.
 */
public interface Accumulator {
    /** Adds an input a number of times. A negative number retracts it, where {@link AggregateCall#canRetract}. */
    void add(List<@Nullable Object> input, long times);

    /** Adds all that another accumulator of the same call held when it returned this {@link #state}. */
    void merge(List<@Nullable Object> state);

    /** Returns a tuple of values that can be stored. */
    List<@Nullable Object> state();

    /** Returns the aggregate's value. One that is out of range is NULL, and is counted as a failure. */
    @Nullable
    Object result(Failures failures);
}
