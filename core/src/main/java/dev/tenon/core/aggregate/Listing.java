package dev.tenon.core.aggregate;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** ARRAY_AGG and LISTAGG. It holds every input, so an operator stores the inputs as entries and fills one at the end. */
final class Listing implements Accumulator {
    private final NavigableMap<List<@Nullable Object>, Long> counts;

    /** Null for an array. */
    private final @Nullable String separator;

    Listing(Comparator<List<@Nullable Object>> order, @Nullable String separator) {
        this.counts = new TreeMap<>(order);
        this.separator = separator;
    }

    @Override
    public void add(List<@Nullable Object> input, long times) {
        if (counts.merge(input, times, Long::sum) == 0) {
            counts.remove(input);
        }
    }

    @Override
    public void merge(List<@Nullable Object> state) {
        for (int i = 0; i < state.size(); i += 2) {
            add(Values.asList(requireNonNull(state.get(i))), (Long) requireNonNull(state.get(i + 1)));
        }
    }

    @Override
    public List<@Nullable Object> state() {
        List<@Nullable Object> state = new ArrayList<>();
        counts.forEach((input, count) -> Collections.addAll(state, input, count));
        return state;
    }

    @Override
    public @Nullable Object result(Failures failures) {
        List<@Nullable Object> values = new ArrayList<>();
        counts.forEach((input, count) -> values.addAll(Collections.nCopies(Math.toIntExact(count), input.get(0))));
        if (separator == null) {
            return Collections.unmodifiableList(values);
        }
        return values.isEmpty() ? null : values.stream().map(String::valueOf).collect(Collectors.joining(separator));
    }
}
