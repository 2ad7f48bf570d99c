package dev.tenon.engine;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.time.Times;
import dev.tenon.engine.measure.CostMeter;
import dev.tenon.engine.measure.OutcomeLog;
import dev.tenon.engine.measure.Report;
import dev.tenon.engine.measure.Reports;
import dev.tenon.engine.measure.Trend;
import dev.tenon.engine.pipeline.EngineContext;
import dev.tenon.engine.pipeline.PipelineState;
import dev.tenon.engine.pipeline.SweepBudget;
import dev.tenon.engine.task.NextDue;
import dev.tenon.engine.task.ShardTask;
import dev.tenon.engine.task.TransactionRunner;
import dev.tenon.engine.task.Watermarks;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.header.Alarms;
import dev.tenon.state.keyed.Tuning;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Engine} that keeps its state in a store. Each batch of inputs, and each step of a tick, is a commit that
 * applies only if the state version is unchanged.
 */
public final class StoreEngine implements Engine {
    /** For this long after the store had no room for events, their senders may be waiting to try again. */
    private static final long FULL_MICROS = 60_000_000;

    private record Full(String reason, long untilMicros) {}

    private final EngineContext context;
    private final PipelineState state;
    private final RefusedEvents refused;
    private final GroupCommit groupCommit;
    private final CostMeter meter = new CostMeter();
    private final Store store;
    private final Reports reports;
    private final Map<Feed, Backlog> backlogs = new ConcurrentHashMap<>();
    private final List<Runnable> ingestListeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable Full full;
    private volatile @Nullable BrokerMarks marks;

    /**
     * Creates an engine with the default tuning.
     *
     * @param executor runs shared commits, and the store calls that follow a sink's answer
     */
    public StoreEngine(
            Pipeline pipeline, Store store, Sink sink, Clock clock, EngineSettings settings, Executor executor) {
        this(pipeline, store, sink, clock, settings, executor, Tuning.DEFAULT);
    }

    public StoreEngine(
            Pipeline pipeline,
            Store store,
            Sink sink,
            Clock clock,
            EngineSettings settings,
            Executor executor,
            Tuning tuning) {
        Tuning sizes = tuning.withLimits(
                settings.maxKeyRows(),
                settings.maxResultBytes(),
                () -> OutcomeLog.bytesFor(pipeline.shards(), settings.maxStateBytes()));
        this.context = new EngineContext(
                pipeline,
                new Watermarks(pipeline, settings),
                clock,
                settings,
                executor,
                sizes,
                meter,
                new SweepBudget(clock));
        this.store = meter.around(store);
        this.state = new PipelineState(context, this.store, sink);
        this.reports = new Reports(pipeline, this.store, meter);
        this.refused = new RefusedEvents(pipeline.plan(), state, clock, executor);
        this.groupCommit = new GroupCommit(this::ingest, refused::refused, executor, clock);
    }

    @Override
    public Pipeline pipeline() {
        return context.pipeline();
    }

    @Override
    public void open(Function<Feed, @Nullable From> origins) {
        state.open(origins);
        refused.store();
    }

    @Override
    public void watch(Feed feed, Backlog backlog) {
        backlogs.put(feed, backlog);
    }

    /**
     * Sets whether this engine's ticks let a {@code retention} expire. By default they do, unless files are being read.
     */
    public void letRetentionRun(boolean runs) {
        context.watermarks()
                .setRetentionClock(runs ? Watermarks.RetentionClock.RUNS : Watermarks.RetentionClock.STANDS);
    }

    /** Says how often this process ticks by itself, so that a status can tell when ticks are missing. */
    public void ticksEvery(Duration period) {
        context.watermarks().setTimerPeriod(period);
    }

    /**
     * Declares that this process takes no posted events and has no timer, so its uptime does not show that those feeds
     * are quiet.
     */
    public void onlyReads() {
        context.watermarks().setOnlyReads();
    }

    /**
     * Makes the watermark wait for marks that go through the Broker. The fixed redelivery window is then used only
     * where marks do not work. Call it before the first tick.
     *
     * @return the receiver of the marks that come back
     */
    public BrokerMarks postMarks(BrokerMarks.Poster poster) {
        BrokerMarks made = new BrokerMarks(pipeline(), state.lead(), poster);
        context.watermarks().useBarriers();
        marks = made;
        return made;
    }

    /** The greatest time of a feed's rows, changes and heartbeats. */
    public long greatestMicros(Feed feed) {
        return state.view().header().feed(feed).progress.greatest;
    }

    @Override
    public Lease lease(String name) {
        return state.lease(name);
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs) {
        meter.worked(inputs.size());
        refused.store();
        CompletableFuture<Void> sent;
        try {
            sent = state.ingest(inputs);
            full = null;
        } catch (Refusal refusal) {
            // The header shows when Tenon's own limit is reached, but not when the store is full, so remember that for
            // the status.
            if (refusal.reason() == Refusal.Reason.STATE_FULL && !refusal.isOverLimit()) {
                full = new Full(
                        String.valueOf(refusal.getMessage()), context.clock().nowMicros() + FULL_MICROS);
            }
            throw refusal;
        }
        ingestListeners.forEach(Runnable::run);
        return sent;
    }

    @Override
    public void afterIngest(Runnable listener) {
        ingestListeners.add(listener);
    }

    @Override
    public CompletableFuture<Void> submit(List<Input> inputs) {
        context.sweepBudget().requestCame();
        return groupCommit.submit(inputs);
    }

    @Override
    public void refusedBeforeOpening(List<Input> inputs) {
        refused.add(inputs);
    }

    @Override
    public void tick(Duration timeLimit) {
        refused.store();
        withMarks(() -> state.tick(backlogs, context.clock().nowMicros() + Times.micros(timeLimit)));
    }

    @Override
    public void tickOnTimer(Duration timeLimit) {
        refused.store();
        withMarks(() -> state.tickOnTimer(backlogs, context.clock().nowMicros() + Times.micros(timeLimit)));
    }

    private void withMarks(Runnable tick) {
        BrokerMarks posting = marks;
        if (posting == null) {
            tick.run();
        } else {
            posting.around(tick, this::isRowDue);
        }
    }

    private boolean isRowDue() {
        TransactionRunner.View view = state.lastView();
        long now = state.lead().now();
        return ShardTask.keepsAnything(view.header())
                && NextDue.of(pipeline(), context.watermarks(), view, now, Duration.ZERO)
                                .dueMicros()
                        <= now;
    }

    @Override
    public OptionalLong idleVersion() {
        return backlogs.isEmpty() ? state.idleVersion() : OptionalLong.empty();
    }

    @Override
    public WakeSchedule wakeSchedule(Duration pingPeriod) {
        TransactionRunner.View view = state.lastView();
        return NextDue.of(pipeline(), context.watermarks(), view, state.lead().now(), pingPeriod);
    }

    @Override
    public <T> T changeAlarms(Function<Alarms, T> change) {
        return state.lead()
                .transact(
                        true,
                        (transaction, task) -> change.apply(
                                new Alarms(transaction.evenWhenFull().header(), transaction.nowMicros())))
                .value();
    }

    @Override
    public Status status() {
        return statusOf(state.view());
    }

    @Override
    public Status lastStatus() {
        return statusOf(state.lastView());
    }

    private Status statusOf(TransactionRunner.View view) {
        long now = context.clock().nowMicros();
        Full last = full;
        String storeFull = last != null && now < last.untilMicros() ? last.reason() : null;
        return StatusReader.of(context.pipeline(), view, context.watermarks(), context.settings(), storeFull, now);
    }

    @Override
    public Report report() {
        return meter.asRead(() -> {
            TransactionRunner.View view = state.view();
            return reports.of(
                    statusOf(view), view.header(), backlogs, context.clock().nowMicros());
        });
    }

    @Override
    public <T> T read(Function<Store, T> reader) {
        return meter.asRead(() -> reader.apply(store));
    }

    @Override
    public List<Trend.Point> trend() {
        return meter.asRead(() -> reports.trend(context.clock().nowMicros()));
    }
}
