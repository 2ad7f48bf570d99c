package dev.tenon.engine.measure;

import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Operator;
import dev.tenon.core.operator.OperatorListener;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.Stateful;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.header.CounterNames;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Records a stateful operator's counts in the header, its keys in a sample, and its outcomes in the log. */
public final class OperatorStats implements OperatorListener {
    /** What one operator's counts are called among the header's numbers. They are stored. */
    record Names(List<String> rowsIn, String matches, String unmatched) {
        static Names of(int operator) {
            String prefix = CounterNames.MEASURED + operator;
            return new Names(List.of(prefix + "l", prefix + "r"), prefix + "m", prefix + "u");
        }
    }

    private final int number;
    private final Names names;
    private final KeySample keys;
    private final OutcomeLog outcomes;
    private final Supplier<Transaction> transaction;

    public OperatorStats(Stateful node, OutcomeLog outcomes, Supplier<Transaction> transaction) {
        this.number = node.number();
        this.names = Names.of(number);
        this.keys = new KeySample(node);
        this.outcomes = outcomes;
        this.transaction = transaction;
    }

    public void arrived(List<Operator.Batch> inputs) {
        for (int input = 0; input < inputs.size(); input++) {
            transaction
                    .get()
                    .header()
                    .count(names.rowsIn().get(input), inputs.get(input).size());
        }
    }

    @Override
    public void counted(long matches, long unmatched) {
        transaction.get().header().count(names.matches(), matches);
        transaction.get().header().count(names.unmatched(), unmatched);
    }

    @Override
    public <T> void sample(List<T> rows, Function<T, Key> keyOf) {
        keys.offer(transaction.get(), rows, keyOf);
    }

    @Override
    public boolean candidate(Side side, Row row) {
        boolean hasRoom = outcomes.takes();
        if (hasRoom) {
            outcomes.add(new Outcome.Candidate(number, side, row));
        }
        return hasRoom;
    }

    @Override
    public void unmatched(Side side, Row row) {
        if (outcomes.takes()) {
            outcomes.add(new Outcome.Unmatched(number, side, row));
        }
    }

    @Override
    public void lookedUp(Row row, List<@Nullable Object[]> tableRows) {
        if (outcomes.takes()) {
            outcomes.add(new Outcome.LookedUp(number, row, tableRows));
        }
    }

    @Override
    public void leftOut() {
        outcomes.leaveOut();
    }
}
