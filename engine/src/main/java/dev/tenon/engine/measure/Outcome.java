package dev.tenon.engine.measure;

import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Side;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One entry of the {@link OutcomeLog}. */
public sealed interface Outcome {
    /**
     * A source's row, or something unreadable, with its verdict.
     *
     * @param origin enough of it to name the row by; the id cannot be derived from it
     * @param lateAt the watermark, if it was late
     * @param reason why, if it was rejected
     */
    record Arrived(
            Input input,
            Origin origin,
            long id,
            OptionalLong lateAt,
            @Nullable String reason) implements Outcome {}

    /** What happened to a row at one join. The row may have only the slots that the join stores. */
    sealed interface AtJoin extends Outcome {
        int join();

        Side side();

        Row row();
    }

    /** A kept row was among the candidates of a row that came and matched. */
    record Candidate(int join, Side side, Row row) implements AtJoin {}

    /** A kept row went on without a partner. */
    record Unmatched(int join, Side side, Row row) implements AtJoin {}

    /** A row met a table, which then had these rows for it. */
    record LookedUp(int join, Row row, List<@Nullable Object[]> tableRows) implements AtJoin {
        @Override
        public Side side() {
            return Side.LEFT;
        }
    }
}
