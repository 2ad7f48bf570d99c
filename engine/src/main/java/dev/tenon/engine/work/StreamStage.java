package dev.tenon.engine.work;

import dev.tenon.engine.header.Definition;
import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.engine.measure.KeySample;
import dev.tenon.join.plan.Form;
import dev.tenon.join.plan.Join;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Side;
import dev.tenon.join.step.Kept;
import dev.tenon.join.step.Row;
import dev.tenon.join.step.StreamJoin;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A join of two streams. */
final class StreamStage implements Stage {
    private final StreamJoin join;
    private final int position;
    private final Placement placement;
    private final HandOffs handOffs;
    private final KeySample keys;
    private final boolean byWallClock;
    private final Buffer leftRows;
    private final Buffer rightRows;

    StreamStage(Plan plan, int position, Definition definition, Placement placement, HandOffs handOffs) {
        this.position = position;
        this.placement = placement;
        this.handOffs = handOffs;
        this.keys = new KeySample(plan, position);
        Join planned = plan.joins().get(position);
        this.join = new StreamJoin(planned, plan.relations().get(position + 1));
        this.byWallClock = planned.form() instanceof Form.Retention;
        Function<Side, Buffer> bufferOf = side -> new Buffer(
                Definition.bufferName(position, side),
                definition.layout(plan, position, side),
                planned.type().endsAtFirstMatch(side),
                0);
        this.leftRows = bufferOf.apply(Side.LEFT);
        this.rightRows = bufferOf.apply(Side.RIGHT);
    }

    @Override
    public long matches() {
        return join.matches();
    }

    @Override
    public List<Buffer> buffers() {
        return List.of(leftRows, rightRows);
    }

    @Override
    public void arrive(
            Transaction transaction, List<Row> left, List<Row> right, List<Handed> handed, Consumer<Row> out) {
        List<StreamJoin.Arrival> arrivals = new ArrayList<>(left.size() + right.size() + handed.size());
        admit(transaction, Side.LEFT, left, handed, arrivals, out);
        admit(transaction, Side.RIGHT, right, handed, arrivals, out);
        keys.offer(transaction, arrivals, StreamJoin.Arrival::key);
        if (!leftRows.isWhole() || !rightRows.isWhole()) {
            fetch(transaction, arrivals);
        }
        List<Kept> candidates = new ArrayList<>();
        for (StreamJoin.Arrival arrival : arrivals) {
            meet(transaction, arrival, candidates, out);
        }
    }

    @Override
    public Swept sweep(Transaction transaction, Horizon horizon, Consumer<Row> out) {
        long progress = byWallClock ? horizon.retentionClock() : horizon.watermark();
        if (progress == Times.BEGINNING) {
            return Swept.ALL;
        }
        for (Side side : Side.values()) {
            Consumer<Row> unmatched = join.type().emitsUnmatched(side) ? row -> join.leave(side, row, out) : null;
            if (!rowsOf(side).sweep(transaction, join.keepFrom(side, progress), unmatched)) {
                return Swept.MORE_IS_DUE;
            }
        }
        return Swept.ALL;
    }

    private void admit(
            Transaction transaction,
            Side side,
            List<Row> rows,
            List<Handed> handed,
            List<StreamJoin.Arrival> arrivals,
            Consumer<Row> out) {
        int before = arrivals.size();
        for (Handed each : handed) {
            if (each.side() == side) {
                arrivals.add(join.arrivalAgain(side, each.row(), transaction.nowMicros()));
            }
        }
        for (Row row : rows) {
            StreamJoin.Arrival arrival = join.arrival(side, row, transaction.nowMicros(), transaction.failures());
            if (arrival == null) {
                join.leave(side, row, out);
            } else if (placement.owns(arrival.key())) {
                arrivals.add(arrival);
            } else {
                handOffs.send(placement.ownerOf(arrival.key()), new Handed(position, side, row));
            }
        }
        if (arrivals.size() > before) {
            rowsOf(side)
                    .open(
                            transaction,
                            arrivals.size() - before,
                            arrivals.get(before).time());
        }
    }

    private void fetch(Transaction transaction, List<StreamJoin.Arrival> arrivals) {
        for (StreamJoin.Arrival arrival : arrivals) {
            long digest = arrival.key().digest();
            rowsOf(arrival.side()).wantToAdd(digest);
            rowsOf(arrival.side().other()).wantHeads(digest, arrival.firstPartner(), arrival.lastPartner());
        }
        fetchWanted(transaction);
        for (StreamJoin.Arrival arrival : arrivals) {
            rowsOf(arrival.side().other())
                    .wantChunks(transaction, arrival.key().digest(), arrival.firstPartner(), arrival.lastPartner());
        }
        fetchWanted(transaction);
    }

    private void fetchWanted(Transaction transaction) {
        leftRows.request(transaction);
        rightRows.request(transaction);
        transaction.fetch();
    }

    private void meet(Transaction transaction, StreamJoin.Arrival arrival, List<Kept> candidates, Consumer<Row> out) {
        Buffer own = rowsOf(arrival.side());
        long digest = arrival.key().digest();
        candidates.clear();
        rowsOf(arrival.side().other()).find(digest, arrival.firstPartner(), arrival.lastPartner(), candidates);
        StreamJoin.Fate fate = join.meet(arrival, candidates, own.keepFrom(), transaction.failures(), out);
        if (fate != StreamJoin.Fate.DONE) {
            own.checkRoom(transaction, arrival.key());
            own.add(digest, arrival.time(), arrival.row(), fate == StreamJoin.Fate.KEEP_MATCHED);
        }
    }

    private Buffer rowsOf(Side side) {
        return side == Side.LEFT ? leftRows : rightRows;
    }
}
