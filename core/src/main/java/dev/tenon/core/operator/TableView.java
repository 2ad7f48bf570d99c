package dev.tenon.core.operator;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** A table's rows and versions, as an operator reads them. A row is the values of all declared columns. */
public interface TableView {
    /** Whether its snapshot is complete. */
    boolean isReady();

    /** Whether it is still being read from its origin, so that a row which is missing may be on its way. */
    boolean isLive();

    /** The table's reader numbers moments as marks. This is the latest. */
    long mark();

    /** The table has been read up to the moment of this mark. */
    long markReached();

    /** Reads the operator's index: for each of its keys, the keys of all rows that may have it, or of at least so many. */
    Map<Key, Set<Key>> indexed(Collection<Key> indexKeys, int most);

    /** Like {@link #indexed(Collection, int)}, with no limit. */
    Map<Key, Set<Key>> indexed(Collection<Key> indexKeys);

    /** Fetches rows in one round trip, each as of a time, which is given by the key's index. */
    void fetch(List<Key> keys, IntToLongFunction times);

    /** A fetched row as it was at a time; null if it was not there. The caller reads only these columns. */
    @Nullable
    Object @Nullable [] at(Key key, long timeMicros, List<Integer> columns);
}
