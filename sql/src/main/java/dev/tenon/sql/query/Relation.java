package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.spec.Feed;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One table reference in the FROM clause, while the query is bound. The first is always a source.
 *
 * @param columns ascending positions of the feed's columns that the query needs; {@code columns.get(i)} fills slot
 *     {@code firstSlot + i} of a joined row
 * @param filter as in {@link Scan}
 */
record Relation(
        String alias,
        Feed feed,
        int firstSlot,
        List<Integer> columns,
        @Nullable Expr filter) {
    Scan scan(int position) {
        List<Slot> slots = IntStream.range(0, columns.size())
                .mapToObj(i -> BoundQuery.slot(this, position, columns.get(i)).at(i))
                .toList();
        return new Scan(position, alias, feed, columns, slots, filter);
    }
}
