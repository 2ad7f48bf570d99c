package dev.tenon.core.expr;

/** What a {@link Call} does, as far as a planner needs to know. */
public enum Op {
    AND,
    OR,
    NOT,
    EQUAL,
    NULL_SAFE_EQUAL,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST,
    IS_NULL,
    PLUS,
    MINUS,
    NEGATE,
    /** The length of an interval, without its sign. */
    ABS,
    /** The start of the window, of the second argument's size, that the first lies in. */
    TUMBLE,
    /** Spark's window column; see {@link WindowStruct}. */
    WINDOW,
    /** A conversion that the query does not spell out, and that maps different values to different values. */
    WIDEN,
    /** Anything else that is NULL whenever its first argument is. */
    NULL_IF_FIRST_IS,
    /** Anything else that is NULL whenever any argument is. */
    NULL_IF_ANY_IS,
    /** Anything else. */
    NULL_AWARE
}
