package dev.tenon.core.operator;

/** How far an operator has got towards the {@link Progress} that it was given. */
public enum AdvanceResult {
    ALL,
    MORE_IS_DUE,
    /** Rows are waiting for a table. They could reach later joins with any event time, so those must not advance. */
    HELD_BACK
}
