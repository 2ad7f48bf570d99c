package dev.tenon.core.operator;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * For each key, entries in the order of their sort keys. A key with few entries is one stored field; one with many is
 * paged. Changes are written back once in a commit.
 */
public interface KeyedState {
    /**
     * Has the next {@link OperatorContext#fetch} read a key, together with all other wanted keys. Of a paged key it
     * reads the first and the last page.
     */
    void want(Key key);

    /** Like {@link #want(Key)}, but of a paged key it reads the page where this sort key belongs. */
    void want(Key key, List<@Nullable Object> sortKey);

    /**
     * Returns a key's entries, which are valid until the commit ends. What has not been fetched is read when it is
     * needed, in a round trip of its own.
     */
    Entries of(Key key);

    /** Removes every entry without reading any. It is for entries that have no timer, once all input has ended. */
    void clear();
}
