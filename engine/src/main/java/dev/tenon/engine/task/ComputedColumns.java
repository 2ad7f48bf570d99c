package dev.tenon.engine.task;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.table.TableChange;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Counts the failures of {@code expr} columns in the commit that accepts their row, so a redelivery adds none. */
final class ComputedColumns {
    private ComputedColumns() {}

    /** Counts a row's failed expressions. A failure gives NULL, so only the NULL columns are evaluated again. */
    static void countFailures(Feed feed, @Nullable Object[] values, Failures failures) {
        List<Column> columns = feed.schema().columns();
        for (int i = 0; i < values.length; i++) {
            if (values[i] == null && columns.get(i).reads() instanceof Column.Computed computed) {
                computed.expr().evaluate(withoutPlaceholders(values), failures);
            }
        }
    }

    private static @Nullable Object[] withoutPlaceholders(@Nullable Object[] values) {
        return Arrays.stream(values)
                .map(value -> value == TableChange.Unavailable.VALUE ? null : value)
                .toArray();
    }
}
