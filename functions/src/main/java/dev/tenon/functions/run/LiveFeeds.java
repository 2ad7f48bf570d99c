package dev.tenon.functions.run;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.cdc.Databases;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.Driver;
import dev.tenon.engine.run.Pump;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.DatabaseFeeds;
import dev.tenon.functions.wiring.DeltaFeeds;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.time.Lateness;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A run's feeds from databases and Delta tables. Tables alone do not make it endless: they are followed for as long as its files need. */
final class LiveFeeds implements AutoCloseable {
    private final List<Feed> feeds;
    private final List<Capture> captures;
    private final List<Pump> pumps;
    private final boolean keepsSlots;

    LiveFeeds(Run.Request request, Terminal terminal) {
        feeds = request.pipeline().feeds().stream()
                .filter(feed -> request.origins().get(feed.name()) instanceof DatabaseTable
                        || request.origins().get(feed.name()) instanceof DeltaFrom)
                .toList();
        captures = Capture.of(request.pipeline().name(), feeds);
        pumps = new ArrayList<>(DatabaseFeeds.pumps(captures, request.state(), false, terminal));
        DeltaFeeds.forRun(request.pipeline(), request.origins(), terminal).ifPresent(pumps::add);
        keepsSlots = request.state().isLasting();
    }

    /** Returns once the tables are ready, so that the files' rows need not be kept meanwhile. */
    void start(Engine engine, Driver driver, Consumer<Throwable> onFailure) {
        pumps.forEach(pump -> pump.start(engine, onFailure));
        await(
                engine,
                driver,
                status -> feeds.stream().allMatch(feed -> status.feed(feed).ready()));
    }

    /** For after the files: ends the tables once they are known up to now, and has all that waited for them come out. */
    void finish(Engine engine, Driver driver) {
        if (feeds.isEmpty()) {
            return;
        }
        long now = Clock.SYSTEM.nowMicros();
        Lateness lateness = new Lateness(engine.pipeline().plan());
        await(
                engine,
                driver,
                status -> status.stateRows() == 0
                        || feeds.stream().allMatch(feed -> {
                            Status.FeedStatus stored = status.feed(feed);
                            return stored.ready()
                                    && !stored.hasWaitingLookups()
                                    && (!lateness.inWatermark(feed)
                                            || stored.watermarkMicros().orElse(Long.MIN_VALUE) >= now);
                        }));
        close();
        driver.ingest(feeds.stream().<Input>map(Input.End::new).toList());
        driver.tick();
        if (keepsSlots) {
            // Nothing will read them again.
            captures.forEach(capture -> Databases.load()
                    .remove(capture, engine.lease(capture.name()).notes()));
        }
    }

    private void await(Engine engine, Driver driver, Predicate<Status> condition) {
        if (!feeds.isEmpty()) {
            driver.tickUntil(() -> condition.test(engine.status()));
        }
    }

    @Override
    public void close() {
        pumps.forEach(Pump::close);
    }
}
