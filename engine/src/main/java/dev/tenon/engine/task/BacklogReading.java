package dev.tenon.engine.task;

import dev.tenon.core.time.Times;
import dev.tenon.engine.Backlog;
import dev.tenon.state.header.FeedState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a look at a feed's backlog showed, and how far that lets its watermark go.
 *
 * @param readUpTo the greatest time before which none of its lanes has unread records, disorder aside
 * @param behind whether it has unread records, and so is not idle
 * @param quietAfter see {@link Backlog#quietAfter}
 * @param partitions the lanes that hold the watermark until they are quiet; null if the backlog did not answer
 */
public record BacklogReading(
        long readUpTo,
        boolean behind,
        Duration quietAfter,
        @Nullable List<Partition> partitions) {
    static final BacklogReading UNKNOWN = new BacklogReading(Times.BEGINNING, true, Duration.ZERO, null);

    /** @param wasQuietAtStart whether all its records were old when this process began */
    record Partition(String lane, long greatest, long end, boolean wasQuietAtStart) {}

    /** Of a feed that has no backlog. */
    static BacklogReading of(FeedState feed) {
        return new BacklogReading(feed.progress.greatest, false, Duration.ZERO, List.of());
    }

    /** The feed must have been read before this call; a later state could be ahead of the end offsets. */
    static BacklogReading of(FeedState feed, Backlog backlog) {
        Optional<Map<String, Long>> ends = backlog.endOffsets(feed.offsets());
        if (ends.isEmpty()) {
            return UNKNOWN;
        }
        long readUpTo = feed.progress.greatest;
        boolean behind = false;
        List<Partition> partitions = new ArrayList<>();
        for (Map.Entry<String, Long> end : ends.get().entrySet()) {
            String name = end.getKey();
            FeedState.SplitState lane = feed.lanes.getOrDefault(name, new FeedState.SplitState());
            if (lane.nextOffset < end.getValue()) {
                behind = true;
                readUpTo = Math.min(readUpTo, lane.greatest);
            }
            if (!backlog.quietAfter().isZero()) {
                partitions.add(new Partition(
                        name, lane.greatest, end.getValue(), backlog.wasQuietAtStart(name, end.getValue())));
            }
        }
        return new BacklogReading(readUpTo, behind, backlog.quietAfter(), partitions);
    }

    /**
     * Notes in the state which partitions have grown and which have become quiet, so that all replicas go by one account.
     * Returns the greatest event time that the feed's watermark may go by.
     */
    long applyTo(FeedState feed, long nowMicros) {
        if (partitions == null) {
            // Producers may be cut off as well, so this is no quiet time.
            feed.lanes.values().stream().filter(FeedState.SplitState::isActive).forEach(lane -> lane.grewAt = nowMicros);
            return readUpTo;
        }
        long least = readUpTo;
        long quietBefore = nowMicros - Times.micros(quietAfter);
        for (Partition partition : partitions) {
            FeedState.SplitState lane = feed.lanes.get(partition.lane());
            if (lane == null) {
                continue;
            }
            // The state knows better than a record's timestamp, which a producer may set to an old event time.
            if (partition.end() > lane.seenEnd && (lane.grewAt > quietBefore || !partition.wasQuietAtStart())) {
                lane.grewAt = nowMicros;
            }
            lane.seenEnd = Math.max(lane.seenEnd, partition.end());
            if (lane.grewAt > quietBefore) {
                least = Math.min(least, partition.greatest());
            } else {
                lane.grewAt = Times.BEGINNING;
            }
        }
        return least;
    }
}
