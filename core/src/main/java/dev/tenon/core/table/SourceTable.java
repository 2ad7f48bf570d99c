package dev.tenon.core.table;

import dev.tenon.core.time.Times;

/** A database table whose changes a feed has taken, and how far they have come since its latest snapshot. */
public final class SourceTable {
    /** The table's name. It is empty if the changes name none, or if the feed no longer reads the table. */
    public String name;

    public LogPosition position = LogPosition.UNKNOWN;
    public long timeMicros = Times.BEGINNING;

    public SourceTable(String name) {
        this.name = name;
    }

    /** Compares names by suffix, because a flattened event may leave out the database or the schema. */
    boolean isCalled(String other) {
        return !name.isEmpty() && (name.equals(other) || name.endsWith("." + other) || other.endsWith("." + name));
    }
}
