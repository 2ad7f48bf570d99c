package dev.tenon.join.spec;

/** Where output goes. */
public sealed interface To {
    /** Events of this type, posted to {@code K_SINK}. */
    record CloudEvents(String type) implements To {}

    /** A file. A relative path is already resolved against the pipeline file. */
    record File(String path) implements To {}

    /** Standard output. */
    record Console() implements To {}
}
