package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Reads a source or a table. There is one for each table reference in a FROM clause.
 *
 * @param position its place among the plan's scans, which is the {@link Slot#relation} of its columns
 * @param projection the positions of the declared columns that the query needs, rising. A source's time column is
 *     always among them.
 * @param filter a part of the WHERE that is safe to apply on arrival; never set for a table
 */
public record Scan(
        int position,
        String alias,
        Feed feed,
        List<Integer> projection,
        List<Slot> columns,
        @Nullable Expr filter) implements Node {

    public boolean reads(Feed other) {
        return feed.name().equals(other.name());
    }

    public Scan withFilter(Expr other) {
        return new Scan(position, alias, feed, projection, columns, other);
    }

    @Override
    public List<Node> inputs() {
        return List.of();
    }

    @Override
    public Node withInputs(List<Node> others) {
        return this;
    }

    @Override
    public List<Integer> uniqueKey() {
        return feed instanceof Table table && projection.containsAll(table.key())
                ? table.key().stream().map(projection::indexOf).toList()
                : List.of();
    }

    @Override
    public EventTimes times() {
        OptionalInt time = timeOf(this);
        return feed instanceof Source && feed.watermark() != null && time.isPresent()
                ? EventTimes.of(time.getAsInt())
                : EventTimes.NONE;
    }

    @Override
    public Partitioning partitioning() {
        return Partitioning.ANY;
    }

    @Override
    public boolean isUpdating() {
        return feed instanceof Table;
    }

    @Override
    public List<Scan> scans() {
        return List.of(this);
    }
}
