package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A node after pruning, and where its columns went.
 *
 * @param kept for each of its columns, the index that it had before; -1 for one that the node did not give before
 */
public record Pruned(Node node, List<Integer> kept) {
    /** For a node whose columns are all where they were. */
    public static Pruned whole(Node node) {
        return new Pruned(
                node, IntStream.range(0, node.columns().size()).boxed().toList());
    }

    /** For a node that gives this input's columns and then all of its own. {@code before} is the unpruned input. */
    public Pruned followedBy(Node reader, Node before) {
        int first = before.columns().size();
        IntStream own = IntStream.range(first, first + reader.columns().size() - kept.size());
        return new Pruned(
                reader,
                IntStream.concat(kept.stream().mapToInt(i -> i), own).boxed().toList());
    }

    /** Names a computed column by its definition. A row's time keeps its name, by which it is found. */
    static Slot defined(Slot column, String definition) {
        return column.column().equals(Node.ROW_TIME) ? column : column.definedAs(definition);
    }

    /** Returns the new index of a column that was asked for. */
    public int move(int column) {
        int index = kept.indexOf(column);
        if (index < 0) {
            throw new IllegalArgumentException("column " + column + " was pruned");
        }
        return index;
    }

    /** Returns an expression over the new columns. It keeps the names by which the query calls them. */
    public Expr move(Expr expr) {
        List<Slot> columns = node.columns();
        return expr.moved(slot -> columns.get(move(slot.index())).named(slot.sql()));
    }

    public List<Expr> move(List<Expr> exprs) {
        return exprs.stream().map(this::move).toList();
    }

    public @Nullable Expr moveIfAny(@Nullable Expr expr) {
        return expr == null ? null : move(expr);
    }
}
