package dev.tenon.core.aggregate;

import dev.tenon.core.expr.Failures;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps the least input in some order, and returns its first value. */
final class Extreme implements Accumulator {
    private final Comparator<List<@Nullable Object>> order;
    private List<@Nullable Object> least = List.of();

    Extreme(Comparator<List<@Nullable Object>> order) {
        this.order = order;
    }

    @Override
    public void add(List<@Nullable Object> input, long times) {
        if (times < 0) {
            throw new IllegalStateException("the least input is not known once one has been retracted");
        }
        merge(input);
    }

    @Override
    public void merge(List<@Nullable Object> state) {
        if (least.isEmpty() || (!state.isEmpty() && order.compare(state, least) < 0)) {
            least = state;
        }
    }

    @Override
    public List<@Nullable Object> state() {
        return least;
    }

    @Override
    public @Nullable Object result(Failures failures) {
        return least.isEmpty() ? null : least.get(0);
    }
}
