package dev.tenon.core.operator;

/** How far an operator has got towards the {@link Progress} that it was given. */
public enum AdvanceResult {
    ALL,
    MORE_IS_DUE,
    /** Rows wait for a table, and could reach later joins with any time. */
    HELD_BACK
}
