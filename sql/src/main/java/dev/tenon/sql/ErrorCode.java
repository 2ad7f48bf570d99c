package dev.tenon.sql;

/** The kinds of fault that a pipeline file can have. */
public enum ErrorCode {
    UNREADABLE_FILE,
    BAD_YAML,
    UNKNOWN_KEY,
    DUPLICATE_KEY,
    MISSING_KEY,
    BAD_VALUE,
    UNSET_VARIABLE,
    UNSUPPORTED,
    BAD_SQL,
    UNBOUNDED_STATE,
    FEEDS_ITSELF
}
