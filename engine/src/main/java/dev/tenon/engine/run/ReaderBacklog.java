package dev.tenon.engine.run;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells ticks, on any thread, whether a reader has more records ready. */
final class ReaderBacklog implements Backlog {
    private @Nullable Split split;
    private volatile Optional<Map<String, Long>> ends = Optional.empty();

    void note(Input input) {
        if (input instanceof Input.StreamRow row && row.origin() instanceof Origin.Offset offset) {
            split = offset.split();
        }
    }

    void report(boolean hasMore) {
        if (!hasMore) {
            ends = Optional.of(Map.of());
        } else {
            ends = Optional.ofNullable(split).map(known -> Map.of(known.name(), Long.MAX_VALUE));
        }
    }

    @Override
    public Optional<Map<String, Long>> endOffsets() {
        return ends;
    }
}
