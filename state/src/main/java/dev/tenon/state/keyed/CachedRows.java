package dev.tenon.state.keyed;

/** Stored rows that this process caches. The cache only saves reads, and the header tells when it is stale. */
public interface CachedRows {
    /** Adds the transaction's changes to its writes. */
    void flush(StateTransaction transaction);

    /** Called once the changes are in the store. */
    void committed(long stateVersion);

    /** Discards the transaction's changes, which may not have reached the store. */
    void discard();

    /** Estimates the heap bytes that the cache takes. */
    long weight();

    /** Frees about this many bytes. Call it only between transactions. */
    void trim(long bytes);
}
