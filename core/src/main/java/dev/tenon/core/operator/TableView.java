package dev.tenon.core.operator;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** A table's rows and versions, as an operator reads them. A row is the values of all declared columns. */
public interface TableView {
    /** Whether the table's snapshot is complete. */
    boolean isReady();

    /** Whether it is still being read from its origin, so that a row which is missing may be on its way. */
    boolean isLive();

    /** Returns the latest mark. A mark is a sequence number that the table's reader assigns to a moment in time. */
    long mark();

    /** Returns the latest mark up to whose moment the table has been read. */
    long markReached();

    /**
     * Looks up index keys, and returns for each the keys of the table rows that may have it. A set may be cut short
     * once it has {@code most} keys.
     */
    Map<Key, Set<Key>> indexed(Collection<Key> indexKeys, int most);

    /** Like {@link #indexed(Collection, int)}, with no limit. */
    Map<Key, Set<Key>> indexed(Collection<Key> indexKeys);

    /** Fetches rows in a batch. {@code times} maps a key's position in the list to the time of the version needed. */
    void fetch(List<Key> keys, IntToLongFunction times);

    /** Returns a fetched row as of a time, or null if it did not exist. The caller may read only the given columns. */
    @Nullable
    Object @Nullable [] at(Key key, long timeMicros, List<Integer> columns);
}
