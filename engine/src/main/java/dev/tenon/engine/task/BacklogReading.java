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
 * The result of checking a feed's backlog, which limits how far the feed's watermark may go.
 *
 * @param readUpTo the greatest time before which none of its splits has unread records, disorder aside
 * @param behind whether it has unread records, and so is not idle
 * @param quietAfter see {@link Backlog#quietAfter}
 * @param partitions the splits that hold the watermark until they are quiet; null if the backlog did not answer
 */
public record BacklogReading(
        long readUpTo,
        boolean behind,
        Duration quietAfter,
        @Nullable List<Partition> partitions) {
    static final BacklogReading UNKNOWN = new BacklogReading(Times.BEGINNING, true, Duration.ZERO, null);

    /** One split of the backlog. It {@code wasQuietAtStart} if all its records were old when this process began. */
    record Partition(String split, long greatest, long end, boolean wasQuietAtStart) {}

    static BacklogReading of(FeedState feed) {
        return new BacklogReading(feed.progress.greatest, false, Duration.ZERO, List.of());
    }

    /** Compares a feed's offsets with the backlog's. Read the feed's state first, or it could be ahead of the ends. */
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
            FeedState.SplitState split = feed.splits.getOrDefault(name, new FeedState.SplitState());
            if (split.nextOffset < end.getValue()) {
                behind = true;
                readUpTo = Math.min(readUpTo, split.greatest);
            }
            if (!backlog.quietAfter().isZero()) {
                partitions.add(new Partition(
                        name, split.greatest, end.getValue(), backlog.wasQuietAtStart(name, end.getValue())));
            }
        }
        return new BacklogReading(readUpTo, behind, backlog.quietAfter(), partitions);
    }

    /**
     * Records in the state which partitions have grown and which have become quiet, so that all replicas agree. Returns
     * the greatest event time that the feed's watermark may be based on.
     */
    long applyTo(FeedState feed, long nowMicros) {
        if (partitions == null) {
            // The backlog did not answer. Producers may be cut off as well, so this does not count as quiet time.
            feed.splits.values().stream()
                    .filter(FeedState.SplitState::isActive)
                    .forEach(split -> split.grewAt = nowMicros);
            return readUpTo;
        }
        long least = readUpTo;
        long quietBefore = nowMicros - Times.micros(quietAfter);
        for (Partition partition : partitions) {
            FeedState.SplitState split = feed.splits.get(partition.split());
            if (split == null) {
                continue;
            }
            // The state is trusted over a record's timestamp, which a producer may set to an old event time.
            if (partition.end() > split.seenEnd && (split.grewAt > quietBefore || !partition.wasQuietAtStart())) {
                split.grewAt = nowMicros;
            }
            split.seenEnd = Math.max(split.seenEnd, partition.end());
            if (split.grewAt > quietBefore) {
                least = Math.min(least, partition.greatest());
            } else {
                split.grewAt = Times.BEGINNING;
            }
        }
        return least;
    }
}
