package dev.tenon.core.time;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Which feeds make up the watermark, and when a source's row is late. */
public final class Lateness {
    /** The window sizes of each feed in the watermark. A size of one microsecond stands for exact times. */
    private final Map<String, List<Long>> windowSizes = new HashMap<>();

    public Lateness(Plan plan) {
        for (Scan scan : plan.all(Scan.class)) {
            // A table's rows do not flow downstream, so only the join that reads them can wait for them.
            Stream<Stateful> readers = scan.feed() instanceof Table
                    ? plan.readersOf(scan).stream().map(Plan.Port::node)
                    : plan.all(Stateful.class).stream()
                            .filter(node -> node.scans().contains(scan));
            long[] sizes =
                    readers.flatMapToLong(node -> node.windowMicros().stream()).toArray();
            if (sizes.length > 0) {
                // Later nodes allow for the first window in their lag.
                windowSizes
                        .computeIfAbsent(scan.feed().name(), name -> new ArrayList<>())
                        .add(LongStream.of(sizes).allMatch(size -> size > 1) ? sizes[0] : 1);
            }
        }
    }

    /** Whether a feed's rows are late only once their window has ended. */
    public boolean goesByWindows(Feed feed) {
        return inWatermark(feed)
                && !windowSizes.getOrDefault(feed.name(), List.of()).contains(1L);
    }

    /** Whether the pipeline has a watermark, and so late rows. */
    public boolean usesEventTime() {
        return !windowSizes.isEmpty();
    }

    public boolean inWatermark(Feed feed) {
        return windowSizes.containsKey(feed.name());
    }

    public boolean isLate(Feed feed, long time, long watermark) {
        if (time >= watermark) {
            return false;
        }
        for (long size : windowSizes.getOrDefault(feed.name(), List.of())) {
            if (Times.windowStart(time, size) + size <= watermark) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns the window size by which a feed's rows become late, or 1 unless it has exactly one size. A row is not
     * late before the watermark has left the window of this size that contains its time.
     */
    public long spanMicros(Feed feed) {
        List<Long> sizes = windowSizes.getOrDefault(feed.name(), List.of());
        return sizes.size() == 1 ? sizes.get(0) : 1;
    }

    /** Whether every source's rows up to this time are late by now. */
    public boolean allLateUpTo(long time, long watermark) {
        return windowSizes.values().stream()
                .flatMap(List::stream)
                .allMatch(size -> Times.windowStart(time, size) + size <= watermark);
    }
}
