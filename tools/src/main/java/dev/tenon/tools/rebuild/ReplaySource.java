package dev.tenon.tools.rebuild;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.BoundedReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where one feed's history is read from.
 *
 * @param words its description in the plan
 * @param reader null for a feed that is followed by its connector's reader
 * @param closing the inputs that follow its last row, which are its checkpoints or its end
 * @param until for a feed that is followed, the offsets at which it counts as fully read
 * @param gap describes the part of its history that is lost, if any
 */
record ReplaySource(
        Feed feed,
        String words,
        long rows,
        @Nullable Supplier<BoundedReader> reader,
        List<Input> closing,
        Map<String, Long> until,
        Optional<String> gap) {

    static ReplaySource followed(Feed feed, String words, Map<String, Long> until, Optional<String> gap) {
        return new ReplaySource(feed, words, 0, null, List.of(), until, gap);
    }

    boolean isRead(Status status) {
        return until.entrySet().stream()
                .allMatch(end -> status.feed(feed).offsets().getOrDefault(end.getKey(), 0L) >= end.getValue());
    }
}
