package dev.tenon.sql.query;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What follows OVER, or a definition in a WINDOW clause.
 *
 * @param base the named window that it extends; {@link Select#resolve} expands it
 */
record Over(
        @Nullable Token base,
        List<SqlNode> partitionBy,
        List<OrderByTerm> orderBy,
        @Nullable Frame frame,
        int offset) {
    /** The rows that a function sees, counted by ROWS or else by RANGE. */
    record Frame(boolean rows, Bound start, Bound end, int offset) {}

    /** One end of a frame. Only PRECEDING and FOLLOWING have an amount. */
    record Bound(Kind kind, @Nullable SqlNode amount) {}

    enum Kind {
        UNBOUNDED_PRECEDING,
        PRECEDING,
        CURRENT_ROW,
        FOLLOWING,
        UNBOUNDED_FOLLOWING
    }
}
