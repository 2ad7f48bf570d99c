package dev.tenon.tools.why;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.task.RowIds;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A source's row that is on record, with the verdict that it got.
 *
 * @param input a row, or something unreadable
 * @param lateAt the watermark, if it was late
 * @param reason why, if it was rejected
 * @param arrived by the wall clock; empty for a file's row, whose arrival decides nothing
 * @param id the row's, in the state
 * @param isPartial whether its partners may be on no record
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
