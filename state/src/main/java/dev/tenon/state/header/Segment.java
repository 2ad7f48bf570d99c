package dev.tenon.state.header;

import dev.tenon.core.time.Times;

/**
 * Rows that arrived at a buffer one after another. They share one stored map, in which their keys spread them over
 * buckets. A segment is sized when it opens, so a bucket stays small however large the buffer grows.
 */
public final class Segment {
    public final long number;
    public final int buckets;
    public final long capacity;

    /** Stored times are differences from this one. */
    public final long baseTime;

    /** Rows ever added. */
    public long added;

    /** Rows still kept. */
    public long live;

    public long bytes;

    /** No kept row is earlier. */
    public long minTime = Times.END;

    /** No kept row is later. */
    public long maxTime = Times.BEGINNING;

    /** Rows before this time are gone from every bucket. */
    public long sweptTo = Times.BEGINNING;

    /** While a sweep is part done: rows before this time are gone from the buckets before {@link #sweptBuckets}. */
    public long sweepingTo = Times.BEGINNING;

    public int sweptBuckets;

    /** In the next bucket they are gone from the rows before this ordinal, which is where a chunk starts. */
    public int sweptRows;

    /** The state version of the last commit that changed a bucket; a copy from another state version may be stale. */
    public long changedBy;

    public Segment(long number, int buckets, long capacity, long baseTime) {
        this.number = number;
        this.buckets = buckets;
        this.capacity = capacity;
        this.baseTime = baseTime;
    }

    public String map() {
        return "rows:" + number;
    }

    /** Rows of a chunk before this time are gone, though their bytes may remain. */
    public long sweptTo(int bucket, int firstOrdinal) {
        return bucket < sweptBuckets || (bucket == sweptBuckets && firstOrdinal < sweptRows) ? sweepingTo : sweptTo;
    }
}
