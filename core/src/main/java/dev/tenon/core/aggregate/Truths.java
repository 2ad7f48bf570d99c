package dev.tenon.core.aggregate;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** BOOL_AND and BOOL_OR. It counts both truth values, so that an input can be retracted. */
final class Truths implements Accumulator {
    private final boolean needsAll;
    private long trues;
    private long falses;

    Truths(boolean needsAll) {
        this.needsAll = needsAll;
    }

    @Override
    public void add(List<@Nullable Object> input, long times) {
        if ((Boolean) requireNonNull(input.get(0))) {
            trues += times;
        } else {
            falses += times;
        }
    }

    @Override
    public void merge(List<@Nullable Object> state) {
        trues += (Long) requireNonNull(state.get(0));
        falses += (Long) requireNonNull(state.get(1));
    }

    @Override
    public List<@Nullable Object> state() {
        return Arrays.asList(trues, falses);
    }

    @Override
    public @Nullable Object result(Failures failures) {
        if (trues + falses == 0) {
            return null;
        }
        return needsAll ? falses == 0 : trues > 0;
    }
}
