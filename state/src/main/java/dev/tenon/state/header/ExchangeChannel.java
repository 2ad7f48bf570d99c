package dev.tenon.state.header;

/** What one shard's header knows of the exchange batches that go to another shard, and of those that come from it. */
public final class ExchangeChannel {
    public static final int EXCHANGE_BATCH_ROWS = 1024;

    /** Exchange batches sent. They are numbered from zero. */
    public long sent;
    /** The exchange batches before this number have arrived, and are stored no longer. */
    public long cleared;
    /** The rows that have arrived. Row {@code r} of batch {@code b} is {@code b * EXCHANGE_BATCH_ROWS + r}. */
    public final Ranges received = new Ranges();

    /** The first exchange batch, from this one on, that has not arrived whole. */
    public long nextAwaited(long exchangeBatch) {
        return received.nextMissing(exchangeBatch * EXCHANGE_BATCH_ROWS) / EXCHANGE_BATCH_ROWS;
    }
}
