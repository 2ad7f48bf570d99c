package dev.tenon.engine.state;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Sink;
import dev.tenon.engine.change.Revision;
import dev.tenon.engine.expect.Pause;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.work.Reading;
import dev.tenon.engine.work.Retries;
import dev.tenon.engine.work.Session;
import dev.tenon.engine.work.Watermarks;
import dev.tenon.engine.work.Work;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A state in one store, where one commit takes a batch through the whole chain. */
final class WholeState implements State {
    private final Surroundings around;
    private final List<Shard> shards = new ArrayList<>();
    private final Shard shard;
    private final Session session;
    private final boolean mayRest;
    private volatile @Nullable Rest rest;

    /** What one commit of a tick did. */
    private record Step(boolean isLast, @Nullable Rest rest) {}

    WholeState(Surroundings around, Store store, Sink sink) {
        this.around = around;
        this.shard = new Shard(around, store, sink, 0, shards);
        shards.add(shard);
        this.session = shard.session;
        this.mayRest = Rest.isPossible(around);
    }

    @Override
    public void open(Function<Feed, @Nullable From> origins) {
        shard.transact(true, (transaction, work) -> {
            Revision.note(transaction.evenWhenFull(), around.pipeline());
            work.attach(transaction, origins);
            return true;
        });
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs) {
        return ingest(inputs, Guard.NONE);
    }

    private CompletableFuture<Void> ingest(List<Input> inputs, Guard guard) {
        Dispatch dispatch = new Dispatch(shards);
        shard.ingest(inputs, guard, dispatch);
        return dispatch.published();
    }

    @Override
    public void awaitRetries(Feed feed, Map<Origin, Retries.Refused> events, long waitMicros) {
        shard.awaitRetries(feed, List.copyOf(events.values()), waitMicros);
    }

    @Override
    public void tick(Map<Feed, Backlog> backlogs, long deadline) {
        rest = null;
        long began = around.clock().nowMicros();
        Map<String, Reading> readings =
                backlogs.isEmpty() ? Map.of() : Watermarks.read(session.view().header(), backlogs);
        boolean wasBehind = shard.relieve(deadline);
        Session.Committed<Shard.Done<Step>> swept = step(began, (transaction, work) -> {
            // Decided for all feeds first: moving one changes which is waited for.
            List<Feed> taken = around.pipeline().feeds().stream()
                    .filter(feed ->
                            (feed instanceof Table || !wasBehind) && shard.room.took(transaction.header(), feed))
                    .toList();
            work.ticked(transaction);
            work.expireRetries(transaction, around.watchingSince(session));
            work.advance(transaction, readings, session.upSince(), taken::contains, List.of(transaction.header()));
        });
        // Only a commit that both advanced and swept shows that there was nothing to do.
        Rest found = swept.value().value().rest();
        while (true) {
            boolean isDone = swept.value().value().isLast();
            boolean allSent = shard.outbox.publishAndWait(swept, deadline);
            if (!allSent || (isDone && swept.outbox().pages() > swept.pages().size())) {
                shard.outbox.drain(swept.lastPage(), deadline);
            }
            if (isDone) {
                shard.reportDrained(List.of(swept.value().header()));
                Pause.check(around.pipeline(), swept.value().header());
                shard.cleanTables(deadline);
                rest = swept.outbox().pages() == 0 ? found : null;
                return;
            }
            around.checkTime(deadline);
            swept = step(began, (transaction, work) -> {});
        }
    }

    @Override
    public OptionalLong restingStamp() {
        Rest known = rest;
        // A tick that did something has itself left another stamp.
        return known != null
                        && known.stamp() == session.stamp()
                        && around.clock().nowMicros() < known.untilMicros()
                ? OptionalLong.of(known.stamp())
                : OptionalLong.empty();
    }

    private Session.Committed<Shard.Done<Step>> step(long began, BiConsumer<Transaction, Work> beforeSweep) {
        return shard.transact(true, (transaction, work) -> {
            if (transaction.evenWhenFull().header().isPaused()) {
                work.standStill(transaction);
                return new Step(true, null);
            }
            // Among replicas, each further commit would take a turn, and fetch the heads again.
            if (session.isAlone()) {
                transaction.sweepAtMost(around.strides().rows(began));
            }
            beforeSweep.accept(transaction, work);
            long watchingSince = around.watchingSince(session);
            boolean isDone = work.sweep(transaction, watchingSince);
            if (isDone) {
                work.expectations().judge(transaction, transaction.header(), watchingSince);
            }
            return new Step(isDone, isDone && mayRest ? Rest.of(around, transaction, work, watchingSince) : null);
        });
    }

    @Override
    public Lease lease(String name) {
        return new StoreLease(name, session, this::ingest);
    }

    @Override
    public Session lead() {
        return session;
    }

    @Override
    public Session.View view() {
        return session.view();
    }

    @Override
    public Session.View lastView() {
        return session.lastView();
    }
}
