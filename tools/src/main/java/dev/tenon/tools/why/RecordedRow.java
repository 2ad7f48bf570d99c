package dev.tenon.tools.why;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.task.RowIds;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A source's row from the input history, with the verdict that it got.
 *
 * @param input a row, or something unreadable
 * @param lateAt the watermark, if it was late
 * @param reason why, if it was rejected
 * @param arrived the wall-clock time; empty for a file's row, whose arrival decides nothing
 * @param id the row's id in the state
 * @param isPartial whether its partners may be missing from the history
 */
public record RecordedRow(
        Input input,
        Origin origin,
        OptionalLong lateAt,
        @Nullable String reason,
        OptionalLong arrived,
        long id,
        boolean isPartial) {
    public RecordedRow(Input input, Origin origin, OptionalLong lateAt, @Nullable String reason, OptionalLong arrived) {
        this(input, origin, lateAt, reason, arrived, RowIds.of(input.feed(), origin), false);
    }

    boolean isAccepted() {
        return lateAt.isEmpty() && reason == null;
    }
}
