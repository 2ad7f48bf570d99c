package dev.tenon.core.spec;

/** What a source guarantees. The engine, the commands and deployments rely on this, never on a connector's name. */
public enum SourceKind {
    /** Events that a sender pushes over HTTP. Tenon cannot ask for them again. */
    EVENTS,
    /** Files, which are bounded and can be read again. */
    FILE,
    /** An unbounded log of partitions, such as a topic. It can be read again from any offset that it still has. */
    LOG,
    /** A snapshot of a database's table, and then its change log. A process with {@code --role cdc} reads it. */
    DATABASE,
    /** A table whose versions can be read again, such as a Delta table. */
    VERSIONED_TABLE,
    /** Unbounded rows that Tenon reads as they come, and cannot read again. */
    STREAM;

    /** Whether it can be asked where it ends at present. */
    public boolean hasEndOffsets() {
        return this == LOG || this == VERSIONED_TABLE;
    }

    /** Whether it begins with a snapshot of a table, and goes on with that table's changes. */
    public boolean isTable() {
        return this == DATABASE || this == VERSIONED_TABLE;
    }

    /** Whether a scheduled run can tell that it has read all there is. A database tells that only for a table. */
    public boolean canCatchUp(boolean feedsATable) {
        return this == FILE || hasEndOffsets() || (this == DATABASE && feedsATable);
    }
}
