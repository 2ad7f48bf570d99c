package dev.tenon.engine;

/**
 * An ordered part of a feed, such as a file or a partition, whose position is committed with the state.
 *
 * @param name unique within its feed, and the same on every replica and run
 * @param judgesOwnLateness true for a file: a row is late when it is behind the earlier rows of this lane
 */
public record Lane(String name, boolean judgesOwnLateness) {}
