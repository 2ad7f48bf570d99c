package dev.tenon.engine;

import dev.tenon.engine.header.FeedState;
import dev.tenon.engine.header.Header;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.engine.kept.Tuning;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.work.Outbox;
import dev.tenon.engine.work.Session;
import dev.tenon.engine.work.Watermarks;
import dev.tenon.engine.work.Work;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import dev.tenon.join.time.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** The engine: each batch of inputs, and each step of a tick, is one guarded commit to the store. */
public final class StoreEngine implements Engine {
    /** For this long after a feed was refused for room, its sender may be waiting to try again: it is not idle. */
    private static final long RETRY_MICROS = 60_000_000;

    private final Pipeline pipeline;
    private final Clock clock;
    private final Settings settings;
    private final Watermarks watermarks;
    private final Session session;
    private final Outbox outbox;
    private final GroupCommit groupCommit;
    private final Map<String, Long> refusedUntil = new ConcurrentHashMap<>();
    private final Map<Feed, Backlog> backlogs = new ConcurrentHashMap<>();

    /** @param executor runs shared commits, and the store calls that follow a sink's answer */
    public StoreEngine(Pipeline pipeline, Store store, Sink sink, Clock clock, Settings settings, Executor executor) {
        this(pipeline, store, sink, clock, settings, executor, Tuning.DEFAULT);
    }

    public StoreEngine(
            Pipeline pipeline,
            Store store,
            Sink sink,
            Clock clock,
            Settings settings,
            Executor executor,
            Tuning tuning) {
        this.pipeline = pipeline;
        this.clock = clock;
        this.settings = settings;
        this.watermarks = new Watermarks(pipeline, settings);
        this.session = new Session(pipeline, store, clock, watermarks, tuning);
        this.outbox = new Outbox(store, sink, clock, executor, session::heard);
        this.groupCommit = new GroupCommit(this::ingest, executor);
    }

    @Override
    public Pipeline pipeline() {
        return pipeline;
    }

    @Override
    public void open() {
        session.transact(true, (transaction, work) -> transaction.evenWhenFull());
    }

    @Override
    public void watch(Feed feed, Backlog backlog) {
        backlogs.put(feed, backlog);
    }

    @Override
    public Lease lease(String name) {
        return new StoreLease(name, session, this::ingest);
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs) {
        return ingest(inputs, StoreLease.Guard.NONE);
    }

    private CompletableFuture<Void> ingest(List<Input> inputs, StoreLease.Guard guard) {
        try {
            return commitAll(inputs, guard);
        } catch (Refusal refusal) {
            if (refusal.reason() == Refusal.Reason.STATE_FULL) {
                long until = clock.nowMicros() + RETRY_MICROS;
                inputs.forEach(input -> refusedUntil.put(input.feed().name(), until));
            }
            throw refusal;
        }
    }

    private CompletableFuture<Void> commitAll(List<Input> inputs, StoreLease.Guard guard) {
        List<CompletableFuture<Void>> published = new ArrayList<>();
        for (int done = 0; done < inputs.size(); ) {
            List<Input> rest = inputs.subList(done, inputs.size());
            Session.Committed<Integer> committed = session.transact(isSinkBehind(), (transaction, work) -> {
                List<Input> batch = rest.subList(0, Math.min(rest.size(), transaction.maxRows()));
                if (!guard.admits(transaction, batch.size() == rest.size())) {
                    return 0;
                }
                checkRoom(transaction, batch);
                work.ingest(transaction, batch);
                return batch.size();
            });
            if (committed.value() == 0) {
                throw new Lease.Lost();
            }
            published.add(outbox.publish(committed));
            done += committed.value();
        }
        return CompletableFuture.allOf(published.toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public CompletableFuture<Void> submit(List<Input> inputs) {
        return groupCommit.submit(inputs);
    }

    @Override
    public void tick(Duration timeLimit) {
        long deadline = clock.nowMicros() + Times.micros(timeLimit);
        Map<String, Watermarks.Reading> readings = readBacklogs();
        boolean wasBehind = isSinkBehind();
        if (wasBehind) {
            session.wasRefusing();
            outbox.drain(session.view().header().lastPage, deadline);
        }
        Session.Committed<Boolean> swept = session.transact(true, (transaction, work) -> {
            // Decided for all feeds first: moving one changes which is waited for.
            List<Feed> taken = pipeline.feeds().stream()
                    .filter(feed -> feed instanceof Table || !(wasBehind || isSinkBehind()))
                    .filter(feed -> hadRoom(transaction.header(), feed))
                    .toList();
            work.advance(transaction, readings, session.upSince(), taken::contains);
            return work.sweep(transaction.evenWhenFull());
        });
        while (true) {
            boolean allSent = outbox.publishAndWait(swept, deadline);
            if (!allSent
                    || (swept.value() && swept.outbox().pages() > swept.pages().size())) {
                outbox.drain(swept.lastPage(), deadline);
            }
            if (swept.value()) {
                return;
            }
            if (clock.nowMicros() >= deadline) {
                throw new Refusal(
                        Refusal.Reason.BUSY, "more is due than one tick has time for; the next goes on with it");
            }
            swept = session.transact(true, (transaction, work) -> work.sweep(transaction.evenWhenFull()));
        }
    }

    @Override
    public Status status() {
        return Statuses.of(pipeline, session.view(), watermarks);
    }

    private Map<String, Watermarks.Reading> readBacklogs() {
        Map<String, Watermarks.Reading> readings = new HashMap<>();
        if (!backlogs.isEmpty()) {
            Header before = session.view().header();
            backlogs.forEach((feed, backlog) -> {
                FeedState state = before.feed(feed);
                readings.put(feed.name(), Watermarks.Reading.of(state, backlog.endOffsets(state.offsets())));
            });
        }
        return readings;
    }

    /** What lets the watermark move is always admitted, or full state would never be emptied. */
    private void checkRoom(Transaction transaction, List<Input> batch) {
        Set<Feed> sources = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Input input : batch) {
            if (input instanceof Input.StreamRow || input instanceof Input.Unreadable) {
                sources.add(input.feed());
            }
        }
        Header header = transaction.header();
        if (!sources.isEmpty() && isSinkBehind()) {
            session.wasRefusing();
            throw new Refusal(
                    Refusal.Reason.SINK_BEHIND,
                    "the outbox is full; events are taken again once the sink has caught up");
        }
        if (!sources.stream().allMatch(source -> hasRoom(header, source))) {
            throw new Refusal(
                    Refusal.Reason.STATE_FULL,
                    "the state of %s is over its limit of %d bytes; wait for the watermark to move, or raise --max-state"
                            .formatted(pipeline.name(), settings.maxStateBytes()));
        }
        if (sources.stream().allMatch(source -> movesWatermark(header, source))) {
            transaction.evenWhenFull();
        }
    }

    /** Only a refused commit shows that the store itself is full. */
    private boolean hadRoom(Header header, Feed feed) {
        boolean refused = clock.nowMicros() < refusedUntil.getOrDefault(feed.name(), Long.MIN_VALUE);
        return refused ? movesWatermark(header, feed) : hasRoom(header, feed);
    }

    private boolean hasRoom(Header header, Feed feed) {
        return Work.keptBytes(header) <= settings.maxStateBytes() || movesWatermark(header, feed);
    }

    private boolean movesWatermark(Header header, Feed feed) {
        Feed waitedFor = watermarks.waitingFor(header);
        return feed instanceof Table || (waitedFor != null && waitedFor.name().equals(feed.name()));
    }

    private boolean isSinkBehind() {
        return session.outbox().bytes() > settings.maxOutboxBytes();
    }
}
