package dev.tenon.join.spec;

import org.jspecify.annotations.Nullable;

/** Where a feed's rows come from. */
public sealed interface From {
    /** Events posted over HTTP whose attributes equal those given. */
    record CloudEvents(
            String type, @Nullable String source, @Nullable String subject) implements From {}

    /** A file; {@code -} is standard input. A relative path is already resolved against the pipeline file. */
    record File(String path) implements From {}
}
