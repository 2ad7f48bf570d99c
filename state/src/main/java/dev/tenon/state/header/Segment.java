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

    /** The number of rows ever added. */
    public long added;

    /** The number of rows still kept. */
    public long live;

    public long bytes;

    /** A lower bound on the times of the kept rows. */
    public long minTime = Times.END;

    /** An upper bound on the times of the kept rows. */
    public long maxTime = Times.BEGINNING;

    /** Rows before this time are gone from every bucket. */
    public long sweptTo = Times.BEGINNING;

    /** While a sweep is part done: rows before this time are gone from the buckets before {@link #sweptBuckets}. */
    public long sweepingTo = Times.BEGINNING;

    public int sweptBuckets;

    /** In the bucket that is being swept, the sweep has covered the rows before this ordinal, which starts a chunk. */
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

    /** Returns the time before which a chunk's rows have been swept, though their bytes may remain. */
    public long sweptTo(int bucket, int firstOrdinal) {
        return bucket < sweptBuckets || (bucket == sweptBuckets && firstOrdinal < sweptRows) ? sweepingTo : sweptTo;
    }
}
