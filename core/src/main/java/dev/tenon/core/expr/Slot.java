package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import org.jspecify.annotations.Nullable;

/**
 * A column's value in a row.
 *
 * @param relation the position of the scan that fills it, or -1 for a computed column
 * @param column the column's declared name
 * @param sql the name as people read it, with the relation's alias
 */
public record Slot(int index, Type type, int relation, String column, String sql) implements Expr {
    /** The same column at another index. */
    public Slot at(int other) {
        return new Slot(other, type, relation, column, sql);
    }

    /** The same column under another name. */
    public Slot named(String otherSql) {
        return new Slot(index, type, relation, column, otherSql);
    }

    /** Ignores {@link #sql}, since a view and the query that reads it have their own names for one column. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Slot slot
                && index == slot.index
                && relation == slot.relation
                && type.equals(slot.type)
                && column.equals(slot.column);
    }

    @Override
    public int hashCode() {
        return 31 * index + column.hashCode();
    }

    @Override
    public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
        return row[index];
    }

    @Override
    public String signature() {
        // A computed column's name can hold other signatures, whose quotes would double at each level.
        return "$" + relation + "." + (relation < 0 ? "(" + column + ")" : CallSyntax.name(column));
    }
}
