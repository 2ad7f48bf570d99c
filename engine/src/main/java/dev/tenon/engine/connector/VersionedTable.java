package dev.tenon.engine.connector;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** A source of the kind {@link SourceKind#VERSIONED_TABLE} that {@code refresh} can read again. */
public interface VersionedTable extends From {
    String path();

    /** Returns its name for messages, such as {@code the Delta table lake/orders}. */
    String label();

    /** Returns the version at which reading begins, or empty if it begins with the snapshot or at a time. */
    OptionalLong startingVersion();

    /** Whether it begins with the newest snapshot, and not at a version or a time. */
    boolean startsWithSnapshot();

    /** The least version from which every commit can still be read; 0 if nothing is gone. */
    long earliestReplayableVersion();

    /**
     * Gives the rows of the newest version. Throws first unless it has the feed's columns.
     *
     * @return the rows at which a table's load would stop: one that cannot be read, or two with one key
     */
    List<String> scan(Feed feed, Consumer<Input> rows);

    /** Returns a backlog that gives the table's current end at each call. */
    Backlog backlog();
}
