package dev.tenon.engine.why;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A source's row that is on record, with the verdict that it got.
 *
 * @param input a row, or something unreadable
 * @param lateAt the watermark, if it was late
 * @param reason why, if it was rejected
 * @param arrived by the wall clock; empty for a file's row, whose arrival decides nothing
 */
public record Seen(
        Input input,
        Origin origin,
        OptionalLong lateAt,
        @Nullable String reason,
        OptionalLong arrived) {
    boolean isAccepted() {
        return lateAt.isEmpty() && reason == null;
    }
}
