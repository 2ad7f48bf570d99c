package dev.tenon.core.spec;

import dev.tenon.core.plan.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A pipeline file, checked and planned.
 *
 * @param deduplicate how long an event's id is remembered, at the least
 * @param abandonAfter how long state outlives its need when no tick comes
 * @param shards how many parts the state is divided into, by key
 */
public record Pipeline(
        String name,
        List<Source> sources,
        List<Table> tables,
        Plan plan,
        To to,
        Duration deduplicate,
        Duration abandonAfter,
        int shards,
        Map<SideSink.Role, SideSink> sides,
        List<Expectation> expectations) {
    /** The sources, then the tables. */
    public List<Feed> feeds() {
        List<Feed> feeds = new ArrayList<>(sources);
        feeds.addAll(tables);
        return feeds;
    }

    public Pipeline deduplicatingAtLeast(Duration least) {
        return deduplicate.compareTo(least) >= 0
                ? this
                : new Pipeline(name, sources, tables, plan, to, least, abandonAfter, shards, sides, expectations);
    }

    /**
     * Returns a copy for replaying past input. It has no side sinks, so nothing is archived or reported twice, and only
     * the expectations on single rows, which do not depend on the wall clock.
     */
    public Pipeline forItsPast() {
        List<Expectation> ofRows = expectations.stream()
                .filter(each -> each.rule() instanceof Expectation.RowRule)
                .toList();
        return new Pipeline(name, sources, tables, plan, to, deduplicate, abandonAfter, shards, Map.of(), ofRows);
    }

    public Pipeline sendingTo(To place) {
        return new Pipeline(name, sources, tables, plan, place, deduplicate, abandonAfter, shards, sides, expectations);
    }

    public Optional<SideSink> side(SideSink.Role role) {
        return Optional.ofNullable(sides.get(role));
    }

    /** Returns a copy for a trial in memory, with the given plan and expectations, one shard and no side sinks. */
    public Pipeline cutDown(Plan other, List<Expectation> some) {
        return new Pipeline(name, sources, tables, other, to, deduplicate, abandonAfter, 1, Map.of(), some);
    }

    public Optional<Feed> feed(String feedName) {
        return feeds().stream().filter(feed -> feed.name().equals(feedName)).findFirst();
    }
}
