package dev.tenon.engine.task;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Origin;

/** The id that a source's row has in the state. A result's id derives from those of its rows. */
public final class RowIds {
    private RowIds() {}

    public static long of(Feed feed, Origin origin) {
        long digest = Digests.of(feed.name());
        if (origin instanceof Origin.Restored restored) {
            return ofRecord(digest, restored.original());
        } else if (origin instanceof Origin.Offset offset) {
            return offset.event() == null ? ofRecord(digest, offset) : ofEvent(digest, offset.event());
        }
        return ofEvent(digest, (Origin.Event) origin);
    }

    static long ofEvent(long feed, Origin.Event event) {
        return Digests.combine(Digests.combine(feed, Digests.of(event.source())), Digests.of(event.id()));
    }

    static long ofRecord(long feed, Origin.Offset record) {
        return Digests.combine(Digests.combine(feed, Digests.of(record.split().name())), record.offset());
    }
}
