package dev.tenon.core.operator;

import dev.tenon.core.plan.Side;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Records what an operator does, for {@code status} and {@code why}. No result depends on it. */
public interface OperatorListener {
    void counted(long matches, long unmatched);

    /** Offers the keys of some rows to the sample that finds hot keys. */
    <T> void sample(List<T> rows, Function<T, Key> keyOf);

    /**
     * Records a buffered row that was a candidate for an arriving row that matched. Returns false if there was no space
     * to record it.
     */
    boolean candidate(Side side, Row row);

    /** Records that a buffered row expired without a partner. */
    void unmatched(Side side, Row row);

    /** Records the table rows that a lookup found for a row. */
    void lookedUp(Row row, List<@Nullable Object[]> tableRows);

    /** Notes that an outcome was left out because it is too large to record. */
    void leftOut();
}
