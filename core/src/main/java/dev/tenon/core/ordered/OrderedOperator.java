package dev.tenon.core.ordered;

import dev.tenon.core.operator.AdvanceResult;
import dev.tenon.core.operator.Entries;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.KeyedState;
import dev.tenon.core.operator.Operator;
import dev.tenon.core.operator.OperatorContext;
import dev.tenon.core.operator.Progress;
import dev.tenon.core.operator.Row;
import dev.tenon.core.operator.Timers;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An operator whose keys each have work to do in the order of time. The work is cut into small steps, so that a key
 * with a million due rows is spread over as many commits as it needs. Only a key's next step has a timer.
 */
abstract class OrderedOperator implements Operator {
    /** When a key is due that has no work until another row comes. */
    static final long NEVER = Long.MAX_VALUE;

    private static final long STEP_BYTES = 64;

    final OperatorContext context;
    final KeyedState state;
    private final Timers timers;

    /** The entries of one key, for one call of the operator. */
    interface KeyState {
        void add(int input, Row row);

        /** Returns the watermark at which the next step can be taken, or {@link #NEVER}. */
        long dueAt();

        /** Takes the step that is due at this watermark. */
        void step(long watermark, Consumer<Row> out);

        /** Writes what it has held back from the entries. */
        default void save() {}
    }

    private record Arrival(int input, Row row) {}

    OrderedOperator(OperatorContext context) {
        this.context = context;
        this.state = context.keyed("rows");
        this.timers = context.timers("due");
    }

    abstract KeyState open(Key key, Entries entries);

    /** Returns a row's key, or null if it has dealt with a row that needs no state. */
    abstract @Nullable Key keyOf(int input, Row row, Consumer<Row> out);

    @Override
    public void process(List<Batch> inputs, Consumer<Row> out) {
        Map<Key, List<Arrival>> arrivals = new LinkedHashMap<>();
        List<Key> keys = new ArrayList<>();
        for (int input = 0; input < inputs.size(); input++) {
            for (List<Row> rows :
                    List.of(inputs.get(input).remote(), inputs.get(input).local())) {
                for (Row row : rows) {
                    Key key = keyOf(input, row, out);
                    if (key != null) {
                        keys.add(key);
                        arrivals.computeIfAbsent(key, absent -> new ArrayList<>(2))
                                .add(new Arrival(input, row));
                    }
                }
            }
        }
        context.listener().sample(keys, Function.identity());
        arrivals.keySet().forEach(state::want);
        context.fetch();
        arrivals.forEach((key, rows) -> {
            KeyState kept = open(key, state.of(key));
            long before = kept.dueAt();
            rows.forEach(each -> kept.add(each.input(), each.row()));
            long after = kept.dueAt();
            // A later step needs no timer yet, because the one that is set will find it.
            if (after < before) {
                timers.set(after, key);
            }
        });
    }

    @Override
    public AdvanceResult advance(Progress progress, Consumer<Row> out) {
        long watermark = progress.watermark();
        Set<Key> keys = new LinkedHashSet<>();
        timers.takeDue(watermark).forEach(timer -> keys.add(timer.key()));
        keys.forEach(state::want);
        context.fetch();
        boolean hasStepped = false;
        for (Key key : keys) {
            KeyState kept = open(key, state.of(key));
            long due = kept.dueAt();
            for (; due <= watermark && !(hasStepped && context.isFull()); due = kept.dueAt()) {
                kept.step(watermark, out);
                context.hold(STEP_BYTES);
                hasStepped = true;
            }
            kept.save();
            if (due != NEVER) {
                timers.set(due, key);
            }
        }
        if (timers.hasDue(watermark)) {
            return AdvanceResult.MORE_IS_DUE;
        } else if (watermark >= Times.END) {
            // All input has ended, so nothing can need what was kept for ever.
            state.clear();
        }
        return AdvanceResult.ALL;
    }

    /** Emits a row, and counts its values towards the commit's memory. */
    final void emit(Row row, Consumer<Row> out) {
        context.hold(row.variableBytes());
        out.accept(row);
    }
}
