package dev.tenon.functions.wiring;

import static java.util.Objects.requireNonNull;

import dev.tenon.delta.DeltaFrom;
import dev.tenon.delta.DeltaTables;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.run.Pump;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The feeds that come from Delta tables. A pipeline that has none loads nothing that reads them. */
public final class DeltaFeeds {
    private DeltaFeeds() {}

    /** For {@code run}; {@code origins} has each feed's {@code from} by its name. */
    public static Optional<Pump> forRun(Pipeline pipeline, Map<String, From> origins, Terminal terminal) {
        return feeds(pipeline, feed -> origins.get(feed.name()))
                .map(feeds -> DeltaTables.load().pump(feeds, new DeltaTables.Mode(true, false, false), terminal::warn));
    }

    /** For {@code refresh}, whose plan has named the rows at which a run would stop. */
    public static Optional<Pump> forRebuild(Pipeline pipeline, Map<String, From> origins, Terminal terminal) {
        return feeds(pipeline, feed -> origins.get(feed.name()))
                .map(feeds -> DeltaTables.load().pump(feeds, new DeltaTables.Mode(true, false, true), terminal::warn));
    }

    /** A replica that takes no rows has a pump too: its ticks must know what is unread. */
    public static Optional<Pump> forServe(Pipeline pipeline, boolean reads, Terminal terminal) {
        return feeds(pipeline, Feed::from)
                .map(feeds -> DeltaTables.load().pump(feeds, new DeltaTables.Mode(reads, true, false), terminal::warn));
    }

    /** Where the table of a feed that comes from one ends. */
    public static Backlog backlog(Feed feed) {
        return DeltaTables.load().backlog(((DeltaFrom) requireNonNull(feed.from())).path());
    }

    private static Optional<Map<Feed, DeltaFrom>> feeds(Pipeline pipeline, Function<Feed, @Nullable From> origins) {
        Map<Feed, DeltaFrom> feeds = new LinkedHashMap<>();
        for (Feed feed : pipeline.feeds()) {
            if (origins.apply(feed) instanceof DeltaFrom from) {
                feeds.put(feed, from);
            }
        }
        return feeds.isEmpty() ? Optional.empty() : Optional.of(feeds);
    }
}
