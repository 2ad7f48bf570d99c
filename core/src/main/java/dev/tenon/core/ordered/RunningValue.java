package dev.tenon.core.ordered;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One function of an OVER, for one key. A row is given by its values, its time, and its number from 1. */
interface RunningValue {
    /** Moves one row into or out of the frame of the row that is next. Returns false if the frame is as it must be. */
    default boolean slide(long time, long number) {
        return false;
    }

    /** Is given each row of a group of peers, before any of them comes out. */
    default void readPeer(@Nullable Object[] row, long time, long number) {}

    /** Returns the function's value for the row that comes out. */
    @Nullable
    Object next(@Nullable Object[] row, long time, long number);

    /** Returns what must be stored beside its entries. */
    default List<@Nullable Object> state() {
        return List.of();
    }
}
