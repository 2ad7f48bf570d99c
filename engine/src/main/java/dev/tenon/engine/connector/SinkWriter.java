package dev.tenon.engine.connector;

import dev.tenon.engine.Sink;

/** A connector's sink. */
public interface SinkWriter extends Sink, AutoCloseable {
    /** Commits what it has gathered, if anything, and ends its connections. */
    @Override
    void close();
}
