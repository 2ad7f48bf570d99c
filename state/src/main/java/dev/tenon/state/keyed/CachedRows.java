package dev.tenon.state.keyed;

/** Stored rows of which this process keeps a copy. A copy is only ever a saving: the header says when it is stale. */
public interface CachedRows {
    /** Adds the transaction's changes to its writes. */
    void flush(StateTransaction transaction);

    /** The changes are in the store. */
    void committed(long stateVersion);

    /** The changes may not be in the store: forget them. */
    void discard();

    /** Roughly, the heap that the copy takes. */
    long weight();

    /** Frees about so many bytes, between transactions. */
    void trim(long bytes);
}
