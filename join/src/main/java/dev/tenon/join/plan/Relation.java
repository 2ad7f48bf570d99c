package dev.tenon.join.plan;

import dev.tenon.join.expr.Expr;
import dev.tenon.join.spec.Feed;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * One mention of a feed in the FROM clause. The first is always a source.
 *
 * @param columns positions of the feed's columns that the query needs, rising; {@code columns.get(i)} fills slot
 *     {@code firstSlot + i}. A source's time column is always among them.
 * @param filter a part of the WHERE, over these slots alone, that is safe to apply on arrival; never set for a table
 */
public record Relation(
        String alias,
        Feed feed,
        int firstSlot,
        List<Integer> columns,
        @Nullable Expr filter) {
    /** The slot of the event time, for a source that has one. */
    public OptionalInt timeSlot() {
        int index = feed.time().isPresent() ? columns.indexOf(feed.time().getAsInt()) : -1;
        return index < 0 ? OptionalInt.empty() : OptionalInt.of(firstSlot + index);
    }
}
