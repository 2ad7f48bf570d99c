package dev.tenon.engine;

import java.util.OptionalLong;

/**
 * An ordered part of a feed, such as a file or a partition, whose position is committed with the state.
 *
 * @param name unique within its feed, and the same on every replica and run
 * @param judgesOwnLateness true for a file: a row is late when it is behind the earlier rows of this split
 * @param load for a table's split, the id of the load that its offsets count in. Its inputs have no effect once another
 *     load has begun.
 */
public record Split(String name, boolean judgesOwnLateness, OptionalLong load) {
    public Split(String name, boolean judgesOwnLateness) {
        this(name, judgesOwnLateness, OptionalLong.empty());
    }

    public Split inLoad(long id) {
        return new Split(name, judgesOwnLateness, OptionalLong.of(id));
    }
}
