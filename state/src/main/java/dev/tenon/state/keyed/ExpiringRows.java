package dev.tenon.state.keyed;

/** State whose maps have a TTL, and which is read in batches. */
public interface ExpiringRows extends CachedRows {
    /** Starts a transaction, and brings the cache in line with its header. */
    void begin(StateTransaction transaction);

    /** Gives every stored map the header's expiry. */
    void renew(StateTransaction transaction);
}
