package dev.tenon.engine.state;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Sink;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.work.Session;
import dev.tenon.engine.work.Watermarks;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A state in one store, where one commit takes a batch through the whole chain. */
final class WholeState implements State {
    private final Surroundings around;
    private final List<Shard> shards = new ArrayList<>();
    private final Shard shard;
    private final Session session;

    WholeState(Surroundings around, Store store, Sink sink) {
        this.around = around;
        this.shard = new Shard(around, store, sink, 0, shards);
        shards.add(shard);
        this.session = shard.session;
    }

    @Override
    public void open() {
        session.transact(true, (transaction, work) -> transaction.evenWhenFull());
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
    public void tick(Map<Feed, Backlog> backlogs, long deadline) {
        Map<String, Watermarks.Reading> readings =
                backlogs.isEmpty() ? Map.of() : Watermarks.read(session.view().header(), backlogs);
        boolean wasBehind = shard.relieve(deadline);
        Session.Committed<Boolean> swept = session.transact(true, (transaction, work) -> {
            // Decided for all feeds first: moving one changes which is waited for.
            List<Feed> taken = around.pipeline().feeds().stream()
                    .filter(feed ->
                            (feed instanceof Table || !wasBehind) && shard.room.took(transaction.header(), feed))
                    .toList();
            work.advance(transaction, readings, session.upSince(), taken::contains);
            return work.sweep(transaction.evenWhenFull());
        });
        while (true) {
            boolean allSent = shard.outbox.publishAndWait(swept, deadline);
            if (!allSent
                    || (swept.value() && swept.outbox().pages() > swept.pages().size())) {
                shard.outbox.drain(swept.lastPage(), deadline);
            }
            if (swept.value()) {
                return;
            }
            around.checkTime(deadline);
            swept = session.transact(true, (transaction, work) -> work.sweep(transaction.evenWhenFull()));
        }
    }

    @Override
    public Lease lease(String name) {
        return new StoreLease(name, session, this::ingest);
    }

    @Override
    public Session.View view() {
        return session.view();
    }
}
