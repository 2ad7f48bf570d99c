package dev.tenon.engine.state;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.expect.Pause;
import dev.tenon.engine.header.Header;
import dev.tenon.engine.header.HeaderCodec;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.engine.work.Session;
import dev.tenon.engine.work.Watermarks;
import dev.tenon.engine.work.Work;
import dev.tenon.join.plan.Stateful;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Horizon;
import dev.tenon.join.step.Swept;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * One tick of a divided state. The lead works out a watermark, and every shard stores it, so that no earlier row gets
 * in. Then, join by join, all rows that are between shards arrive, and every shard sweeps. A rival's later watermark
 * is never used: the earlier joins may not have been swept to it.
 */
final class DividedTick {
    private final Surroundings around;
    private final Session lead;
    private final List<Shard> shards;
    private final long deadline;
    private final Dispatch dispatch;
    /** What each shard's last commit of this tick left. */
    private final List<Header> headers = new ArrayList<>();

    private record Advanced(Header header, List<Header> shards, Horizon horizon) {}

    DividedTick(Surroundings around, Session lead, List<Shard> shards, long deadline) {
        this.around = around;
        this.lead = lead;
        this.shards = shards;
        this.deadline = deadline;
        this.dispatch = new Dispatch(shards);
    }

    /** Each shard's header as it is now. */
    static List<Header> headers(List<Shard> shards) {
        List<Header> headers = new ArrayList<>();
        for (Shard shard : shards) {
            Session.View view = shard.view();
            if (view.stopped() != null && !view.header().isPaused()) {
                // Stores why, and throws.
                shard.transact(false, (transaction, work) -> true);
            }
            headers.add(view.header());
        }
        return headers;
    }

    void run(Map<Feed, Backlog> backlogs) {
        boolean wasBehind = false;
        for (Shard shard : shards) {
            wasBehind |= shard.relieve(deadline);
        }
        Advanced advanced = advance(backlogs, wasBehind);
        headers.addAll(advanced.shards());
        if (isPaused(headers)) {
            sweepEach((transaction, work) -> {
                work.standStill(transaction);
                return Swept.ALL;
            });
        } else {
            sweep(advanced);
            judgeExpectations(advanced.header());
        }
        for (Shard shard : shards) {
            if (!dispatch.leftEmpty(shard)) {
                shard.outbox.drain(headers.get(shard.index()).lastPage, deadline);
            }
        }
        shards.get(0).reportDrained(headers);
        headers.forEach(header -> Pause.check(around.pipeline(), header));
        shards.forEach(shard -> shard.cleanTables(deadline));
    }

    private void sweep(Advanced advanced) {
        long watchingSince = shards.stream()
                .mapToLong(shard -> around.watchingSince(shard.session))
                .reduce(around.watchingSince(lead), Math::max);
        sweepEach((transaction, work) -> {
            Totals.handDown(around.pipeline(), advanced.header(), transaction.header());
            work.renew(transaction);
            work.ticked(transaction);
            work.expireRetries(transaction, watchingSince);
            return work.sweepIds(transaction, watchingSince) ? Swept.ALL : Swept.MORE_IS_DUE;
        });
        int joins = around.pipeline().plan().all(Stateful.class).size();
        boolean isHeldBack = false;
        Horizon horizon = advanced.horizon();
        for (int i = 0; i < joins && !isHeldBack; i++) {
            int join = i;
            Horizon own = horizon;
            List<Horizon> next = new ArrayList<>();
            dispatch.recover(headers);
            isHeldBack = sweepEach((transaction, work) -> {
                Swept swept = work.sweep(transaction, join, own);
                if (swept == Swept.ALL) {
                    // One from a try that does not commit can only lower the least.
                    next.add(work.horizonAfter(join, own));
                }
                return swept;
            });
            horizon = next.stream().reduce(own, Horizon::least);
        }
    }

    /** The first shard does it, as the lead has no outbox. */
    private void judgeExpectations(Header progress) {
        if (around.pipeline().expectations().isEmpty()) {
            return;
        }
        Header totals = HeaderCodec.decode(HeaderCodec.encode(progress));
        Totals.addCounts(headers, totals);
        Shard first = shards.get(0);
        Shard.Done<Boolean> judged = dispatch.take(first, first.transact(true, (transaction, work) -> {
            work.expectations().judge(transaction.evenWhenFull(), totals, around.watchingSince(lead));
            return true;
        }));
        headers.set(0, judged.header());
    }

    private static boolean isPaused(List<Header> headers) {
        return headers.stream().anyMatch(Header::isPaused);
    }

    /** The shards are read after the lead's clock, so that a pause between the two cannot pass for idleness. */
    private Advanced advance(Map<Feed, Backlog> backlogs, boolean wasBehind) {
        return lead.transact(true, (transaction, work) -> {
                    List<Header> current = headers(shards);
                    Header header = transaction.evenWhenFull().header();
                    Totals.foldProgress(around.pipeline(), current, header);
                    List<Feed> taken = around.pipeline().feeds().stream()
                            .filter(feed -> feed instanceof Table || !wasBehind)
                            .filter(feed -> shards.stream()
                                    .allMatch(shard -> shard.room.took(current.get(shard.index()), feed)))
                            .toList();
                    long upSince = shards.stream()
                            .mapToLong(shard -> shard.session.upSince())
                            .reduce(lead.upSince(), Math::max);
                    if (isPaused(current)) {
                        work.standStill(transaction);
                    } else {
                        work.advance(transaction, Watermarks.read(header, backlogs), upSince, taken::contains, current);
                    }
                    return new Advanced(header, current, around.watermarks().horizon(transaction));
                })
                .value();
    }

    /** Sweeps every shard until nothing is due; returns whether any is held back. */
    private boolean sweepEach(BiFunction<Transaction, Work, Swept> sweep) {
        boolean isHeldBack = false;
        for (List<Shard> open = around.shuffled(shards); !open.isEmpty(); ) {
            List<Shard> unfinished = new ArrayList<>();
            for (Shard shard : open) {
                Shard.Done<Swept> done = dispatch.take(
                        shard,
                        shard.transactAsSeen((transaction, work) -> sweep.apply(transaction.evenWhenFull(), work)));
                headers.set(shard.index(), done.header());
                isHeldBack |= done.value() == Swept.HELD_BACK;
                if (done.value() == Swept.MORE_IS_DUE) {
                    unfinished.add(shard);
                }
            }
            dispatch.carry();
            shards.get(0).outbox.await(dispatch.published(), deadline);
            if (!unfinished.isEmpty()) {
                shards.forEach(shard -> shard.relieve(deadline));
                around.checkTime(deadline);
            }
            open = unfinished;
        }
        return isHeldBack;
    }
}
