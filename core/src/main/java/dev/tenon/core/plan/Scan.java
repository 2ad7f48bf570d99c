package dev.tenon.core.plan;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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

    /** Makes a scan of all a feed's columns. */
    public static Scan of(int position, String alias, Feed feed) {
        return of(
                position,
                alias,
                feed,
                IntStream.range(0, feed.schema().columns().size()).boxed().toList());
    }

    private static Scan of(int position, String alias, Feed feed, List<Integer> projection) {
        List<Slot> columns = new ArrayList<>();
        for (int declared : projection) {
            Column column = feed.schema().columns().get(declared);
            String sql = CallSyntax.name(alias) + "." + CallSyntax.name(column.name());
            columns.add(new Slot(columns.size(), column.type(), position, column.name(), sql));
        }
        return new Scan(position, alias, feed, projection, List.copyOf(columns), null);
    }

    /** The same scan under another alias, by which its filter too names the columns. */
    public Scan as(String otherAlias) {
        Scan renamed = of(position, otherAlias, feed, projection);
        return filter == null ? renamed : renamed.withFilter(filter.moved(slot -> renamed.columns.get(slot.index())));
    }

    @Override
    public List<Expr> expressions() {
        return filter == null ? List.of() : List.of(filter);
    }

    @Override
    public Pruned prune(BitSet needed, Pruner pruner) {
        List<Integer> kept = Pruner.read(needed, Stream.ofNullable(filter).toList()).stream()
                .boxed()
                .toList();
        Scan narrow = of(
                pruner.nextPosition(),
                alias,
                feed,
                kept.stream().map(projection::get).toList());
        Pruned pruned = new Pruned(narrow, kept);
        return filter == null ? pruned : new Pruned(narrow.withFilter(pruned.move(filter)), kept);
    }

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
