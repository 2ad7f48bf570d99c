package dev.tenon.core.operator;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs an interval, window or retention join. It buffers both sides; {@link StreamMatcher} decides what matches. */
final class StreamJoinOperator implements Operator {
    private final Join node;
    private final StreamMatcher join;
    private final OperatorContext context;
    private final OperatorListener listener;
    private final TimeBuffer leftRows;
    private final TimeBuffer rightRows;
    private final List<DeferredProbes> deferred;

    StreamJoinOperator(Join node, OperatorContext context) {
        this.node = node;
        this.join = new StreamMatcher(node);
        this.context = context;
        this.listener = context.listener();
        this.leftRows = context.buffer(Side.LEFT.input(), "", node.type().endsAtFirstMatch(Side.LEFT));
        this.rightRows = context.buffer(Side.RIGHT.input(), "", node.type().endsAtFirstMatch(Side.RIGHT));
        this.deferred = List.of(new DeferredProbes(context, Side.LEFT), new DeferredProbes(context, Side.RIGHT));
    }

    @Override
    public boolean reserve(int input, Supplier<@Nullable Row> row) {
        Side side = Side.ofInput(input);
        return rowsOf(side).reserve(() -> {
            Row known = row.get();
            StreamMatcher.Arrival arrival = known == null ? null : join.arrival(side, known, 0, new Failures());
            return arrival == null ? null : arrival.key();
        });
    }

    @Override
    public void process(List<Batch> inputs, Consumer<Row> out) {
        join.output.reset();
        List<StreamMatcher.Arrival> arrivals =
                new ArrayList<>(inputs.get(0).size() + inputs.get(1).size());
        for (Side side : Side.values()) {
            admit(side, inputs.get(side.input()), arrivals, out);
        }
        listener.sample(arrivals, StreamMatcher.Arrival::key);
        fetchIndexes(arrivals);
        fetchPartners(arrivals);
        deferred.forEach(DeferredProbes::begin);
        List<BufferedRow> candidates = new ArrayList<>();
        for (StreamMatcher.Arrival arrival : arrivals) {
            if (!context.mustPage() && !join.endsAtFirstMatch(arrival)) {
                meet(arrival, candidates, out);
            } else if (context.mustPage() && context.isFull()) {
                deferredOf(arrival.side()).add(DeferredProbes.Task.of(arrival.row()));
            } else {
                scanFrom(arrival, DeferredProbes.Task.of(arrival.row()), context.mustPage(), out);
            }
        }
        deferred.forEach(DeferredProbes::end);
        join.output.report(listener);
    }

    @Override
    public AdvanceResult advance(Progress progress, Consumer<Row> out) {
        join.output.reset();
        long reached = node.form() instanceof JoinForm.Retention ? progress.retentionClock() : progress.watermark();
        boolean isDone = resume(Side.LEFT, out)
                && resume(Side.RIGHT, out)
                && (reached == Times.BEGINNING
                        || (expire(Side.LEFT, reached, out) && expire(Side.RIGHT, reached, out)));
        join.output.report(listener);
        return isDone ? AdvanceResult.ALL : AdvanceResult.MORE_IS_DUE;
    }

    private boolean expire(Side side, long reached, Consumer<Row> out) {
        ObjLongConsumer<Row> leave = (row, time) -> {
            listener.unmatched(side, row);
            join.leave(side, row, out);
        };
        return rowsOf(side).expire(join.keepFrom(side, reached), node.type().emitsUnmatched(side) ? leave : null);
    }

    /** Adds the rows that can match to the arrivals, and opens the buffer for them. The rest are unmatched at once. */
    private void admit(Side side, Batch batch, List<StreamMatcher.Arrival> arrivals, Consumer<Row> out) {
        int before = arrivals.size();
        for (Row row : batch.remote()) {
            admit(side, row, join.place(side, row, context.nowMicros(), context.failures()), arrivals, out);
        }
        for (Row row : batch.local()) {
            admit(side, row, join.arrival(side, row, context.nowMicros(), context.failures()), arrivals, out);
        }
        if (arrivals.size() > before) {
            rowsOf(side).open(arrivals.size() - before, arrivals.get(before).time());
        }
    }

    private void admit(
            Side side,
            Row row,
            StreamMatcher.@Nullable Arrival arrival,
            List<StreamMatcher.Arrival> arrivals,
            Consumer<Row> out) {
        if (arrival == null) {
            join.leave(side, row, out);
        } else {
            arrivals.add(arrival);
        }
    }

    /** Resumes a side's deferred rows, and returns whether all of them are finished. */
    private boolean resume(Side side, Consumer<Row> out) {
        DeferredProbes rows = deferredOf(side);
        List<DeferredProbes.Task> tasks = rows.take();
        if (!tasks.isEmpty()) {
            List<StreamMatcher.Arrival> arrivals = tasks.stream()
                    .map(task -> join.arrivalAgain(side, task.row(), context.nowMicros()))
                    .toList();
            rowsOf(side).open(arrivals.size(), arrivals.get(0).time());
            fetchIndexes(arrivals);
            rows.resume(tasks, i -> scanFrom(arrivals.get(i), tasks.get(i), true, out));
        }
        return rows.isEmpty();
    }

    private void fetchIndexes(List<StreamMatcher.Arrival> arrivals) {
        if (leftRows.isCached() && rightRows.isCached()) {
            return;
        }
        for (StreamMatcher.Arrival arrival : arrivals) {
            long digest = arrival.key().digest();
            rowsOf(arrival.side()).wantToAdd(digest);
            rowsOf(arrival.side().other()).wantIndex(digest, arrival.firstPartner(), arrival.lastPartner());
        }
        context.fetch();
    }

    /** Prefetches partner rows, except those that a scan will fetch, which may be too many or not needed. */
    private void fetchPartners(List<StreamMatcher.Arrival> arrivals) {
        if (context.mustPage() || (leftRows.isCached() && rightRows.isCached())) {
            return;
        }
        for (StreamMatcher.Arrival arrival : arrivals) {
            TimeBuffer other = rowsOf(arrival.side().other());
            long digest = arrival.key().digest();
            if (!join.endsAtFirstMatch(arrival)
                    || !other.isHot(digest, arrival.firstPartner(), arrival.lastPartner())) {
                other.wantRows(digest, arrival.firstPartner(), arrival.lastPartner());
            }
        }
        context.fetch();
    }

    private void meet(StreamMatcher.Arrival arrival, List<BufferedRow> candidates, Consumer<Row> out) {
        Side other = arrival.side().other();
        candidates.clear();
        rowsOf(other).find(arrival.key().digest(), arrival.firstPartner(), arrival.lastPartner(), candidates);
        long matches = join.matches();
        StreamMatcher.Fate fate =
                join.meet(arrival, candidates, rowsOf(arrival.side()).keepFrom(), context.failures(), out);
        boolean records = join.matches() > matches;
        for (int i = 0; records && i < candidates.size(); i++) {
            records = listener.candidate(other, candidates.get(i).row());
        }
        keep(arrival, fate);
    }

    /** Joins a row with its partners one at a time, until it needs no more or is deferred. */
    private void scanFrom(
            StreamMatcher.Arrival arrival, DeferredProbes.Task task, boolean mayDefer, Consumer<Row> out) {
        Side other = arrival.side().other();
        Consumer<Row> weighed = DeferredProbes.weighed(context, out);
        boolean[] matched = {task.matched()};
        Predicate<BufferedRow> visitor = partner -> {
            if (join.meet(arrival, partner, context.failures(), weighed)) {
                matched[0] = true;
                listener.candidate(other, partner.row());
            }
            return !(matched[0] && join.endsAtFirstMatch(arrival));
        };
        long position = rowsOf(other)
                .scan(
                        arrival.key().digest(),
                        arrival.firstPartner(),
                        arrival.lastPartner(),
                        task.position(),
                        mayDefer,
                        visitor);
        if (position == TimeBuffer.DONE) {
            keep(arrival, join.fate(arrival, matched[0], rowsOf(arrival.side()).keepFrom(), out));
        } else {
            deferredOf(arrival.side()).add(new DeferredProbes.Task(arrival.row(), position, matched[0]));
        }
    }

    private void keep(StreamMatcher.Arrival arrival, StreamMatcher.Fate fate) {
        if (fate != StreamMatcher.Fate.DONE) {
            rowsOf(arrival.side())
                    .add(
                            arrival.key().digest(),
                            arrival.time(),
                            arrival.row(),
                            fate == StreamMatcher.Fate.KEEP_MATCHED);
        }
    }

    private DeferredProbes deferredOf(Side side) {
        return deferred.get(side.input());
    }

    private TimeBuffer rowsOf(Side side) {
        return side == Side.LEFT ? leftRows : rightRows;
    }
}
