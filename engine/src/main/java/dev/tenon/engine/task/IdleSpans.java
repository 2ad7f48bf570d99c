package dev.tenon.engine.task;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.FeedProgress;
import dev.tenon.core.time.Times;
import dev.tenon.state.header.BarrierState;
import dev.tenon.state.header.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/** Divides the time up to a barrier into the steps in which feeds are advanced. */
final class IdleSpans {
    record Span(long from, long to) {}

    private IdleSpans() {}

    /**
     * Returns the spans from {@link Header#tickedAt} to a barrier, leaving out the Broker's outage. A span ends just
     * before each feed becomes idle, because regular ticks would have lifted the already idle feeds to its watermark by
     * then. The first span is empty, so that there is always one.
     */
    static List<Span> upTo(long barrierAt, Header header, BarrierState state, List<Feed> feeds) {
        long from = Math.min(header.tickedAt, barrierAt);
        TreeSet<Long> cuts = new TreeSet<>(List.of(barrierAt, state.outageFrom, state.outageTo));
        for (Feed feed : feeds) {
            FeedProgress progress = header.feed(feed).progress;
            if (feed.idle() != null) {
                cuts.add(Math.max(from, progress.deliveredAt) + Times.micros(feed.idle()) - progress.quietMicros - 1);
            }
        }
        List<Span> spans = new ArrayList<>(List.of(new Span(from, from)));
        for (long cut : cuts.subSet(from, false, barrierAt, true)) {
            if (from < state.outageFrom || cut > state.outageTo) {
                spans.add(new Span(from, cut));
            }
            from = cut;
        }
        return spans;
    }
}
