package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Feed;
import dev.tenon.delta.DeltaError;

/** A table cannot be followed on from where it was read. That stops a source; a keyed table is loaded again. */
final class VersionGap extends DeltaError {
    private static final long serialVersionUID = 1;

    private final String words;

    /** @param words the cause, which names the table's folder */
    VersionGap(Feed feed, String words, String fix) {
        super("%s: %s\n  %s".formatted(feed.name(), words, fix));
        this.words = words;
    }

    String words() {
        return words;
    }
}
