package dev.tenon.engine.pipeline;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Key;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Lateness;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Sink;
import dev.tenon.engine.change.Revision;
import dev.tenon.engine.table.SourceTables;
import dev.tenon.engine.task.AwaitedRetries;
import dev.tenon.engine.task.TransactionRunner;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.header.FeedState;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's stored state, as one replica works on it. See {@link Engine} for what the calls do.
 *
 * <p>Rows are divided by key among shards, each with its own commits and outbox. The lead has the watermark and the leases.
 * A single shard is its own lead; with more, the lead is a store with no rows, which only ticks and readers of databases
 * write to.
 */
public final class PipelineState {
    /** In the lead: that every shard has been made. In a shard: the incarnation of its lead. */
    private static final String MADE = "shards:made";

    /** Unread records with which a reader is sure to be calling for ticks itself. */
    private static final long LONG_BACKLOG = 100_000;

    private static final int MOST_TICKS_LEFT_TO_READERS = 4;

    private final EngineContext context;
    private final TransactionRunner lead;
    private final boolean usesEventTime;
    private final List<Shard> shards = new ArrayList<>();
    /** The watermark as the timer last left it; empty if its tick failed. */
    private volatile OptionalLong timedWatermark = OptionalLong.empty();

    private final AtomicInteger ticksLeftToReaders = new AtomicInteger();
    private volatile boolean opened;

    private volatile @Nullable IdleState idleState;

    public PipelineState(EngineContext context, Store store, Sink sink) {
        this.context = context;
        this.usesEventTime = new Lateness(context.pipeline().plan()).usesEventTime();
        int count = context.pipeline().shards();
        for (int index = 0; index < count; index++) {
            shards.add(new Shard(context, count == 1 ? store : store.shard(index, count), sink, index, shards));
        }
        this.lead = count == 1 ? shards.get(0).runner : context.runner(store, 0);
    }

    public void open(Function<Feed, @Nullable From> origins) {
        if (!isSharded()) {
            shards.get(0).transact(true, (transaction, task) -> {
                Revision.note(transaction.evenWhenFull(), context.pipeline());
                task.attach(transaction, origins);
                return true;
            });
            return;
        }
        Header first = lead.transact(true, (transaction, task) -> {
                    Revision.note(transaction.evenWhenFull(), context.pipeline());
                    return transaction.header();
                })
                .value();
        for (Shard shard : shards) {
            shard.transact(true, (transaction, task) -> {
                Header header = transaction.evenWhenFull().header();
                if (header.number(MADE) == 0 && first.number(MADE) == 0 && header.descriptor == first.descriptor) {
                    header.numbers.put(MADE, first.incarnation);
                    header.placesKeysAsKafka = first.placesKeysAsKafka;
                }
                if (header.number(MADE) != first.incarnation) {
                    throw new Refusal(
                            Refusal.Reason.STOPPED, context.pipeline().name() + " has stopped: " + strayed(shard));
                }
                task.attach(transaction, origins);
                return true;
            });
        }
        if (first.number(MADE) == 0) {
            lead.transact(false, (transaction, task) -> {
                transaction.evenWhenFull().header().numbers.put(MADE, 1L);
                return true;
            });
        }
        opened = true;
    }

    public CompletableFuture<Void> ingest(List<Input> inputs) {
        return ingest(inputs, IngestGuard.NONE);
    }

    private CompletableFuture<Void> ingest(List<Input> inputs, IngestGuard guard) {
        Shard any = shards.get(0);
        PostCommit dispatch = new PostCommit(shards);
        if (!isSharded()) {
            any.ingest(inputs, guard, dispatch);
            return dispatch.published();
        }
        openOnce();
        if (any.admissionControl.isSinkBehind()
                || any.admissionControl.isOverLimit(any.known())
                || shards.stream().anyMatch(shard -> shard.known().isPaused())) {
            // Another replica may have made room, or someone has resumed the pipeline.
            shards.forEach(Shard::view);
        }
        InputRouter router = new InputRouter(context.pipeline(), any.known());
        for (List<Input> run : router.runs(inputs)) {
            if (router.needsOldRow(run.get(0))) {
                for (Input half : router.halves(run.get(0), this::newest)) {
                    spread(router, List.of(half), guard, dispatch);
                }
            } else {
                spread(router, run, guard, dispatch);
                if (run.get(0) instanceof Input.Unreadable unreadable && unreadable.feed() instanceof Table table) {
                    spreadWantedSnapshot(table);
                }
            }
        }
        return dispatch.published();
    }

    private void spread(InputRouter router, List<Input> inputs, IngestGuard guard, PostCommit dispatch) {
        List<List<Input>> parts = router.divide(inputs);
        boolean anySeen = false;
        try {
            Shard first = shards.get(0);
            // The first shard decides which database table a feed carries, or each might take another.
            boolean decidesFirst = inputs.stream().anyMatch(input -> SourceTables.isUndecided(first.known(), input));
            if (decidesFirst) {
                anySeen = first.ingest(parts.get(0), guard, dispatch);
                parts.forEach(part -> part.removeIf(input -> SourceTables.isForeign(first.known(), input)));
            }
            for (Shard shard : context.shuffled(decidesFirst ? shards.subList(1, shards.size()) : shards)) {
                anySeen |= shard.ingest(parts.get(shard.index()), guard, dispatch);
            }
        } catch (Refusal refusal) {
            if (refusal.reason() == Refusal.Reason.PAUSED) {
                // The rows before the stop count, and no tick carries them until the pipeline is resumed.
                dispatch.carry();
                dispatch.published()
                        .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                        .join();
            }
            throw refusal;
        }
        try {
            dispatch.carry();
            if (anySeen) {
                // The first delivery may have died between two shards, and the answer to this one says that it is
                // joined.
                dispatch.recover(Shard.currentHeaders(shards));
            }
        } catch (Refusal refusal) {
            shards.get(0).admissionControl.refused(inputs, refusal);
            throw refusal;
        }
    }

    /** The first shard judges a change that cannot be read, but any of them may have its row. */
    private void spreadWantedSnapshot(Table table) {
        TableState judged = shards.get(0).known().tables.get(table.name());
        String reason = judged == null ? null : judged.snapshotWanted;
        for (Shard shard : reason == null ? List.<Shard>of() : shards) {
            shard.transact(true, (transaction, task) -> {
                transaction.evenWhenFull().header().table(table).wantSnapshot(requireNonNull(reason));
                return true;
            });
        }
    }

    private @Nullable Object @Nullable [] newest(int shard, Table table, Key key) {
        return shards.get(shard)
                .runner
                .transact(true, (transaction, task) -> Optional.ofNullable(task.newest(transaction, table, key)))
                .value()
                .orElse(null);
    }

    /** Has events that were refused hold their feed's watermark until they come, or for so long, in the shard that will judge them. */
    public void awaitRetries(Feed feed, Map<Origin, AwaitedRetries.Refused> events, long waitMicros) {
        openOnce();
        InputRouter router = new InputRouter(context.pipeline(), shards.get(0).known());
        Map<Integer, List<AwaitedRetries.Refused>> parts = new TreeMap<>();
        events.forEach(
                (origin, event) -> parts.computeIfAbsent(router.judgeOfEvent(origin), unused -> new ArrayList<>())
                        .add(event));
        parts.forEach((index, part) -> shards.get(index).awaitRetries(feed, part, waitMicros));
    }

    public void tick(Map<Feed, Backlog> backlogs, long deadline) {
        openOnce();
        idleState = null;
        idleState = new Tick(context, lead, shards, backlogs, deadline).run();
    }

    /**
     * With several shards a tick costs a few calls to each, so one that another has made since the last will do. So will, for a
     * while, those of a reader that is catching up.
     */
    public void tickOnTimer(Map<Feed, Backlog> backlogs, long deadline) {
        if (!isSharded()) {
            tick(backlogs, deadline);
            return;
        }
        if (isCatchingUp(backlogs) && ticksLeftToReaders.incrementAndGet() <= MOST_TICKS_LEFT_TO_READERS) {
            return;
        }
        long watermark = lead.view().header().watermark;
        if (timedWatermark.orElse(watermark) == watermark) {
            timedWatermark = OptionalLong.empty();
            tick(backlogs, deadline);
            watermark = lead.lastView().header().watermark;
        }
        timedWatermark = OptionalLong.of(watermark);
        // Not after a failure: a tick that is left out would pass for the end of the trouble.
        ticksLeftToReaders.set(0);
    }

    /** A reader calls for ticks only to move a watermark, and not while it is refused, when only a tick makes room. */
    private boolean isCatchingUp(Map<Feed, Backlog> backlogs) {
        return usesEventTime
                && unread(backlogs) >= LONG_BACKLOG
                && shards.stream().noneMatch(shard -> shard.admissionControl.isShort());
    }

    /** By what was last heard, with no call to a broker or the store. */
    private long unread(Map<Feed, Backlog> backlogs) {
        Map<String, FeedState> feeds = shards.get(0).known().feeds;
        long unread = 0;
        for (Map.Entry<Feed, Backlog> backlog : backlogs.entrySet()) {
            Map<String, Long> read =
                    feeds.getOrDefault(backlog.getKey().name(), new FeedState()).offsets();
            unread += backlog.getValue().recordsAfter(read);
        }
        return unread;
    }

    public OptionalLong idleVersion() {
        IdleState known = idleState;
        // A tick that did something has itself left another state version.
        return known != null
                        && known.stateVersion() == lead.stateVersion()
                        && context.clock().nowMicros() < known.untilMicros()
                ? OptionalLong.of(known.stateVersion())
                : OptionalLong.empty();
    }

    public Lease lease(String name) {
        return isSharded()
                ? new ShardedLease(name, lead, shards, this::openOnce, this::ingest)
                : new StoreLease(name, lead, this::ingest);
    }

    /** The session whose header has the watermark and the leases. */
    public TransactionRunner lead() {
        return lead;
    }

    /** With the figures of all shards in one header. */
    public TransactionRunner.View view() {
        return total(lead.view(), Shard::view);
    }

    public TransactionRunner.View lastView() {
        return total(isSharded() ? lead.view() : lead.lastView(), shard -> shard.runner.lastView());
    }

    private TransactionRunner.View total(TransactionRunner.View first, Function<Shard, TransactionRunner.View> viewOf) {
        Header header = first.header();
        if (!isSharded() || header.shards != shards.size()) {
            return first;
        }
        List<TransactionRunner.View> views = shards.stream().map(viewOf).toList();
        String stopped = first.stopped();
        Store.OutboxSize outbox = first.outbox();
        for (Shard shard : shards) {
            TransactionRunner.View view = views.get(shard.index());
            boolean belongs = header.number(MADE) == 0 || view.header().number(MADE) == header.incarnation;
            stopped = stopped != null ? stopped : belongs ? view.stopped() : strayed(shard);
            outbox = outbox.plus(view.outbox());
        }
        List<Header> headers =
                views.stream().map(TransactionRunner.View::header).toList();
        ShardTotals.foldProgress(context.pipeline(), headers, header);
        ShardTotals.addCounts(headers, header);
        return new TransactionRunner.View(header, outbox, stopped);
    }

    private boolean isSharded() {
        return shards.size() > 1;
    }

    /** Several shards must be made together. A single one is made by its first commit. */
    private void openOnce() {
        if (isSharded() && !opened) {
            open(feed -> null);
        }
    }

    private static String strayed(Shard shard) {
        return "shard %d does not belong with the rest of its state: one of them has vanished from the store, or was replaced; %s"
                .formatted(shard.index(), TransactionRunner.START_AFRESH);
    }
}
