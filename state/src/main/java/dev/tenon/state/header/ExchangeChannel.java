package dev.tenon.state.header;

/** What one shard's header knows of the parcels that go to another shard, and of those that come from it. */
public final class ExchangeChannel {
    public static final int PARCEL_ROWS = 1024;

    /** Parcels sent. They are numbered from zero. */
    public long sent;
    /** The parcels before this number have arrived, and are stored no longer. */
    public long cleared;
    /** The rows that have arrived: row {@code r} of parcel {@code p} is {@code p * PARCEL_ROWS + r}. */
    public final Ranges received = new Ranges();

    /** The first parcel, from this one on, that has not arrived whole. */
    public long nextAwaited(long parcel) {
        return received.nextMissing(parcel * PARCEL_ROWS) / PARCEL_ROWS;
    }
}
