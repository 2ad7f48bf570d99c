package dev.tenon.core.operator;

import dev.tenon.core.plan.Side;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes note of what an operator does, for {@code status} and {@code why}. No result depends on it. */
public interface OperatorListener {
    void counted(long matches, long unmatched);

    /** Offers the keys of some rows to the sample that finds hot keys. */
    <T> void sample(List<T> rows, Function<T, Key> keyOf);

    /** A kept row was among the candidates of a row that came and matched. Returns whether there was room to record it. */
    boolean candidate(Side side, Row row);

    /** A kept row went on without a partner. */
    void unmatched(Side side, Row row);

    /** A row met a table, which then had these rows for it. */
    void lookedUp(Row row, List<@Nullable Object[]> tableRows);

    /** Something has happened to a row that is too large to record. */
    void leftOut();
}
