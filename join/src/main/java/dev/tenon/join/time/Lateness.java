package dev.tenon.join.time;

import dev.tenon.join.plan.Form;
import dev.tenon.join.plan.Join;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which feeds make up the watermark, and when a source's row is late. */
public final class Lateness {
    /** For each feed in the watermark: its windows' sizes. A size of one microsecond judges by the time itself. */
    private final Map<String, List<Long>> windowSizes = new HashMap<>();

    public Lateness(Plan plan) {
        for (int position = 0; position < plan.relations().size(); position++) {
            Feed feed = plan.relations().get(position).feed();
            List<Join> joins = plan.joins();
            List<Form> timed =
                    joins.subList(Math.max(0, position - 1), feed instanceof Table ? position : joins.size()).stream()
                            .map(Join::form)
                            .filter(form -> !(form instanceof Form.Lookup || form instanceof Form.Retention))
                            .toList();
            if (!timed.isEmpty()) {
                // Later joins allow for the first window in their lag.
                boolean onlyWindows = timed.stream().allMatch(form -> form instanceof Form.Window);
                windowSizes
                        .computeIfAbsent(feed.name(), name -> new ArrayList<>())
                        .add(onlyWindows ? ((Form.Window) timed.get(0)).sizeMicros() : 1);
            }
        }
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

    /** A feed's row is late once the watermark has left the span of this length that its time lies in, or later. */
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
