package dev.tenon.core.aggregate;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Counts its inputs. */
final class Count implements Accumulator {
    private long count;

    @Override
    public void add(List<@Nullable Object> input, long times) {
        count += times;
    }

    @Override
    public void merge(List<@Nullable Object> state) {
        count += (Long) requireNonNull(state.get(0));
    }

    @Override
    public List<@Nullable Object> state() {
        return Arrays.asList(count);
    }

    @Override
    public Object result(Failures failures) {
        return count;
    }
}
