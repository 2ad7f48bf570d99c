package dev.tenon.functions.run;

import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.connectors.kafka.KafkaFrom;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Status;
import dev.tenon.engine.StoreEngine;
import dev.tenon.engine.run.Driver;
import dev.tenon.engine.run.Pump;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.DatabaseFeeds;
import dev.tenon.functions.wiring.DeltaFeeds;
import dev.tenon.functions.wiring.KafkaFeeds;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import dev.tenon.join.value.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A scheduled run's topics, Delta tables and databases: each is read at least to where it ended when the run began,
 * tables before sources.
 */
final class CatchUp implements AutoCloseable {
    private static final Backlog UNKNOWN = Optional::empty;
    private static final Backlog NONE = () -> Optional.of(Map.of());

    private final Run.Request request;
    private final StoreEngine engine;
    private final Driver driver;
    private final Terminal terminal;
    private final Duration patience;
    private final long startMicros = Clock.SYSTEM.nowMicros();
    private final List<Pump> pumps = new ArrayList<>();
    private final Map<Feed, Backlog> backlogs = new HashMap<>();
    private final Map<Feed, Map<String, Long>> ends = new HashMap<>();
    private volatile boolean sourcesWait = true;

    /** @param patience for how long a feed that has not reached its end may give nothing */
    CatchUp(Run.Request request, StoreEngine engine, Driver driver, Terminal terminal, Duration patience) {
        this.request = request;
        this.engine = engine;
        this.driver = driver;
        this.terminal = terminal;
        this.patience = patience;
    }

    /** A feed that has no end to stop at is a wrong call. */
    static void refuseEndless(Pipeline pipeline, Map<String, From> origins) {
        for (Feed feed : pipeline.feeds()) {
            From from = origins.get(feed.name());
            boolean hasEnd = from instanceof From.File
                    || from instanceof KafkaFrom
                    || from instanceof DeltaFrom
                    || (from instanceof DatabaseTable && feed instanceof Table);
            if (!hasEnd) {
                throw Failure.wrongCall(
                        "--available-now cannot tell where %s ends: feed it from files, Kafka or a Delta table, or leave the option out"
                                .formatted(feed.name()));
            }
        }
    }

    /** Returns once the tables have caught up. Nothing ticks before it is known which feeds have news, and so are not idle. */
    void start(Consumer<Throwable> onFailure) {
        Pipeline pipeline = engine.pipeline();
        List<Feed> captured = feeds(Table.class, DatabaseTable.class);
        captured.forEach(feed -> engine.watch(feed, UNKNOWN));
        feeds(Feed.class, DeltaFrom.class).forEach(feed -> engine.watch(feed, DeltaFeeds.backlog(feed)));
        DatabaseFeeds.pumps(Capture.of(pipeline.name(), captured), request.state(), false, terminal)
                .forEach(pump -> start(pump, onFailure));
        await(captured, driver::waitUntil);
        captured.forEach(feed -> engine.watch(feed, NONE));
        KafkaFeeds.forScheduledRun(pipeline, request.origins(), () -> sourcesWait, terminal)
                .ifPresent(pump -> start(pump, onFailure));
        await(feeds(Table.class, KafkaFrom.class), driver::waitUntil);
        DeltaFeeds.forRun(pipeline, request.origins(), terminal).ifPresent(pump -> start(pump, onFailure));
        await(feeds(Table.class, DeltaFrom.class), driver::waitUntil);
        sourcesWait = false;
    }

    private void start(Pump pump, Consumer<Throwable> onFailure) {
        pumps.add(pump);
        pump.start(engine, onFailure);
        backlogs.putAll(pump.backlogs());
        pump.backlogs().keySet().forEach(this::endOf);
    }

    /** Returns once the sources have caught up too, and nothing more is read. */
    void finish() {
        await(List.copyOf(backlogs.keySet()), driver::tickUntil);
        awaitLookups();
        pumps.forEach(Pump::stopReading);
    }

    /** Lookups that have missed wait for their tables' readers. Those of later rows may be left to the next run. */
    private void awaitLookups() {
        Status caughtUp = engine.status();
        long giveUpNanos = System.nanoTime() + patience.toNanos();
        driver.tickUntil(() -> {
            Status status = engine.status();
            return System.nanoTime() - giveUpNanos >= 0
                    || engine.pipeline().tables().stream()
                            .filter(table -> !(request.origins().get(table.name()) instanceof From.File))
                            .allMatch(table -> !status.feed(table).hasWaitingLookups()
                                    // A reader begins a mark only once the one before is reached.
                                    || status.table(table).nextMark()
                                            > caughtUp.table(table).nextMark() + 1);
        });
    }

    private List<Feed> feeds(Class<? extends Feed> role, Class<? extends From> kind) {
        return engine.pipeline().feeds().stream()
                .filter(feed -> role.isInstance(feed)
                        && kind.isInstance(request.origins().get(feed.name())))
                .toList();
    }

    private void await(List<Feed> feeds, Consumer<Supplier<Boolean>> waiting) {
        AtomicLong progress = new AtomicLong();
        AtomicLong progressedNanos = new AtomicLong(System.nanoTime());
        waiting.accept(() -> {
            Status status = engine.status();
            List<Feed> behind = feeds.stream()
                    .filter(feed -> !hasCaughtUp(feed, status.feed(feed)))
                    .toList();
            long now = behind.stream()
                            .map(status::feed)
                            .mapToLong(CatchUp::progressOf)
                            .sum()
                    + status.outboxBytes();
            if (progress.getAndSet(now) != now) {
                progressedNanos.set(System.nanoTime());
            } else if (!behind.isEmpty() && System.nanoTime() - progressedNanos.get() > patience.toNanos()) {
                throw Failure.failed(
                        "%s has given nothing for %s, and has not been read to its end\n  see the warnings above, and tenon check; the next run goes on from here"
                                .formatted(behind.get(0).name(), Durations.spell(patience)));
            }
            return behind.isEmpty();
        });
    }

    private static long progressOf(Status.FeedStatus feed) {
        return feed.received()
                + feed.offsets().values().stream().mapToLong(Long::longValue).sum();
    }

    private boolean hasCaughtUp(Feed feed, Status.FeedStatus stored) {
        if (!backlogs.containsKey(feed)) {
            // A database's heartbeat comes after all that was committed before it.
            return stored.ready() && engine.greatestMicros(feed) >= startMicros;
        }
        return endOf(feed)
                .filter(lanes -> stored.ready()
                        && lanes.entrySet().stream()
                                .allMatch(end -> stored.offsets().getOrDefault(end.getKey(), -1L) >= end.getValue()))
                .isPresent();
    }

    /** The first answer stands, or a busy feed would never be done. */
    private Optional<Map<String, Long>> endOf(Feed feed) {
        if (!ends.containsKey(feed)) {
            requireNonNull(backlogs.get(feed)).endOffsets().ifPresent(lanes -> ends.put(feed, lanes));
        }
        Map<String, Long> lanes = ends.get(feed);
        if (lanes != null && lanes.isEmpty() && request.origins().get(feed.name()) instanceof KafkaFrom from) {
            throw Failure.failed("%s reads the topic %s, which does not exist: make it, or correct its name"
                    .formatted(feed.name(), from.topic()));
        }
        return Optional.ofNullable(lanes);
    }

    @Override
    public void close() {
        pumps.forEach(Pump::close);
    }
}
