package dev.tenon.core.operator;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.Unnest;
import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs an {@link Unnest}. A row with more elements than fit in a commit is deferred, with the next one's number. */
final class UnnestOperator implements Operator {
    private final Unnest node;
    private final OperatorContext context;
    private final DeferredProbes deferred;

    UnnestOperator(Unnest node, OperatorContext context) {
        this.node = node;
        this.context = context;
        this.deferred = new DeferredProbes(context, Side.LEFT);
    }

    @Override
    public void process(List<Batch> inputs, Consumer<Row> out) {
        deferred.begin();
        for (Row row : inputs.get(0).local()) {
            expand(DeferredProbes.Task.of(row), context.failures(), context.mustPage(), out);
        }
        deferred.end();
    }

    @Override
    public AdvanceResult advance(Progress progress, Consumer<Row> out) {
        List<DeferredProbes.Task> tasks = deferred.take();
        // The failures of a deferred row's collections were counted when it arrived.
        deferred.resume(tasks, i -> expand(tasks.get(i), new Failures(), true, out));
        return deferred.isEmpty() ? AdvanceResult.ALL : AdvanceResult.MORE_IS_DUE;
    }

    private void expand(DeferredProbes.Task task, Failures failures, boolean mayDefer, Consumer<Row> out) {
        Row row = task.row();
        List<List<?>> collections = new ArrayList<>();
        int count = 0;
        for (Expr collection : node.collections()) {
            List<?> elements = elementsOf(collection.evaluate(row.values(), failures));
            collections.add(elements);
            count = Math.max(count, elements.size());
        }
        Expr condition = node.condition();
        Consumer<Row> weighed = DeferredProbes.weighed(context, out);
        boolean matched = task.matched();
        for (int index = (int) task.position(); index < count; index++) {
            if (mayDefer && index > task.position() && context.isFull()) {
                deferred.add(new DeferredProbes.Task(row, index, matched));
                return;
            }
            @Nullable Object[] values = passedValues(row);
            int column = node.passed().size();
            for (Unnest.Part part : node.parts()) {
                values[column++] = read(part, collections.get(part.collection()), index);
            }
            if (condition == null || condition.holds(values, context.failures())) {
                matched = true;
                weighed.accept(new Row(Digests.combine(row.id(), index + 1), values, row.unmatched(), row.trace()));
            }
        }
        if (!matched && node.outer()) {
            out.accept(new Row(Digests.combine(row.id(), 0), passedValues(row), row.unmatched(), row.trace()));
        }
    }

    /** Returns an array's elements, or a map's entries in the order of their keys. NULL has none. */
    private static List<?> elementsOf(@Nullable Object collection) {
        if (collection == null) {
            return List.of();
        }
        return collection instanceof Map<?, ?> map ? new ArrayList<>(map.entrySet()) : Values.asList(collection);
    }

    private @Nullable Object[] passedValues(Row row) {
        List<Integer> passed = node.passed();
        @Nullable Object[] values = new Object[passed.size() + node.parts().size()];
        for (int i = 0; i < passed.size(); i++) {
            values[i] = row.values()[passed.get(i)];
        }
        return values;
    }

    private static @Nullable Object read(Unnest.Part part, List<?> elements, int index) {
        Object element = index < elements.size() ? elements.get(index) : null;
        return switch (part.reads()) {
            case NUMBER -> (long) index + part.at();
            case KEY -> element instanceof Map.Entry<?, ?> entry ? entry.getKey() : null;
            case VALUE -> element instanceof Map.Entry<?, ?> entry ? entry.getValue() : element;
            case FIELD -> element == null ? null : Values.asList(element).get(part.at());
        };
    }
}
