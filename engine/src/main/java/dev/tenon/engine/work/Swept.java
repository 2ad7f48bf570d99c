package dev.tenon.engine.work;

/** How a sweep ended. */
public enum Swept {
    ALL,
    MORE_IS_DUE,
    /** Rows wait for a table, and could reach later joins with any time. */
    HELD_BACK
}
