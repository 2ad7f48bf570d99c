package dev.tenon.state.header;

import dev.tenon.core.time.FeedProgress;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Timestamps;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the header knows of a source or table: its counts, its lanes and its progress. */
public final class FeedState {
    /** The stored format has a reader's watermark among the offsets, under this name. */
    private static final String READ_UP_TO = "read-up-to";
    /** How far a file or partition has been read. */
    public static final class SplitState {
        public long nextOffset;
        public long greatest = Times.BEGINNING;
        public boolean isFile;
        public @Nullable LastRecord last;

        /** For a source's partition: where a tick last saw it end. */
        public long seenEnd;

        /** When a tick last saw that it had grown; the beginning once it is quiet. */
        public long grewAt = Times.BEGINNING;

        public boolean isActive() {
            return grewAt != Times.BEGINNING;
        }
    }

    public final FeedProgress progress = new FeedProgress();
    public final Map<String, SplitState> lanes = new TreeMap<>();

    /** See {@link Input.Fact}. */
    public final Map<String, Long> facts = new TreeMap<>();

    public long accepted;
    public long duplicate;
    public long late;
    public long rejected;

    public SplitState lane(String name) {
        return lanes.computeIfAbsent(name, unused -> new SplitState());
    }

    /** Of the lanes that a reader of files makes, keeps only these. */
    public void keepLanes(Set<String> names, boolean keepsWatermark) {
        lanes.entrySet()
                .removeIf(lane -> lane.getKey().equals(READ_UP_TO)
                        ? !keepsWatermark
                        : lane.getValue().isFile && !names.contains(lane.getKey()));
    }

    /** Takes a reader's watermark, which never goes back. */
    public void readUpTo(long timeMicros) {
        SplitState lane = lane(READ_UP_TO);
        lane.nextOffset = Math.max(lane.nextOffset, timeMicros - Timestamps.MIN_MICROS + 1);
    }

    /** The last watermark of the feed's reader; the end of time if it gives none. */
    public long readUpTo() {
        SplitState lane = lanes.get(READ_UP_TO);
        return lane == null ? Times.END : timeAt(lane.nextOffset);
    }

    /** The same from a status's offsets; the beginning of time if there is none. */
    public static long readUpTo(Map<String, Long> offsets) {
        return timeAt(offsets.getOrDefault(READ_UP_TO, 0L));
    }

    private static long timeAt(long offset) {
        return offset == 0 ? Times.BEGINNING : offset - 1 + Timestamps.MIN_MICROS;
    }

    /** The least event time among the partitions that ticks have found unread or active; the end of time if none. */
    public long heldAt() {
        long least = Times.END;
        for (SplitState lane : lanes.values()) {
            if (lane.isActive() || lane.nextOffset < lane.seenEnd) {
                least = Math.min(least, lane.greatest);
            }
        }
        return least;
    }

    /** By their lanes. */
    public Map<String, LastRecord> lastRecords() {
        Map<String, LastRecord> records = new TreeMap<>();
        lanes.forEach((name, lane) -> {
            if (lane.last != null) {
                records.put(name, lane.last);
            }
        });
        return records;
    }

    /** For each lane, the next offset to read. */
    public Map<String, Long> offsets() {
        Map<String, Long> offsets = new TreeMap<>();
        lanes.forEach((name, lane) -> offsets.put(name, lane.nextOffset));
        return offsets;
    }
}
