package dev.tenon.state.header;

import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the header knows of the marks that go through a Knative Broker. Times are by the store's clock. */
public final class BarrierState {
    /** What the watermark waits for. The order is stored. */
    public enum Way {
        /** The watermark waits for a probe to show whether marks work on this Broker. */
        PROBING,
        MARKS,
        /** The watermark waits for the fixed redelivery window. */
        WINDOW
    }

    /**
     * A moment, and what had been accepted by then. Its marks are posted after it.
     *
     * @param readUpTo by a feed's name, the greatest event time that its watermark may go by
     */
    public record Barrier(long atMicros, Map<String, Long> readUpTo) {
        public long readUpTo(String feed) {
            return readUpTo.getOrDefault(feed, Times.BEGINNING);
        }
    }

    /** The answers to a probe so far. */
    public static final class Probe {
        public long startedAt;
        public long sentAt = Times.BEGINNING;

        /** Whether the answers to the probe before this one fitted no number of partitions. */
        public boolean isSecondTry;

        /** The partition on which each key's mark came back. */
        public final Map<String, Integer> partitions = new TreeMap<>();

        /** The mark that was refused to test the order: when it was sent, and its offset. */
        public long refusedSentAt = Times.BEGINNING;

        public long refusedOffset;

        /** Whether a later mark of its partition has come since. */
        public boolean isOvertaken;

        public boolean isOrdered;
    }

    public Way way = Way.PROBING;

    /** Why the fixed window is used, or empty if it is not. */
    public String reason = "";

    public @Nullable Probe probe;

    /** When the last probe ended. */
    public long probedAt = Times.BEGINNING;

    /** For each partition, the latest barrier whose mark has come back on it. Empty until they have been counted. */
    public final List<Long> returned = new ArrayList<>();

    /** No barrier is sent before this. */
    public long notBefore = Times.BEGINNING;

    /** The barrier that would be sent now, as of the last tick. */
    public Barrier next = new Barrier(Times.BEGINNING, Map.of());

    /** The barriers that were sent and have not passed yet, oldest first. */
    public final List<Barrier> sent = new ArrayList<>();

    /** The latest barrier that has come back on every partition. */
    public @Nullable Barrier passed;

    /** The last span in which the Broker took no marks, or was slow to. */
    public long outageFrom = Times.BEGINNING;

    public long outageTo = Times.BEGINNING;

    /** Why a mark could not be posted, until a later one has come back; else empty. */
    public String failure = "";
}
