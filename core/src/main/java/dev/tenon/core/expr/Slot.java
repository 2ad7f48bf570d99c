package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import org.jspecify.annotations.Nullable;

/**
 * A column's value in a row.
 *
 * @param relation the position of the scan that fills it, or -1 for a computed column
 * @param column the column's declared name or, for a computed one, what tells it from all others
 * @param sql the name as people read it, with the relation's alias
 */
public record Slot(int index, Type type, int relation, String column, String sql) implements Expr {
    private static final String MADE_BY = " @ ";

    /** Definitions contain each other, and could otherwise double in length with each view. */
    private static final int LONGEST_DEFINITION = 200;

    /** The same column at another index. */
    public Slot at(int other) {
        return new Slot(other, type, relation, column, sql);
    }

    /**
     * Makes a column that a node adds. Several nodes can add one of this name, as two windows do, so its signature
     * also says which did.
     */
    public static Slot addedBy(Object node, int index, Type type, String name, String sql) {
        return new Slot(index, type, -1, name + MADE_BY + node, sql);
    }

    /**
     * Returns a computed column that is known by how it is computed, and no longer by its alias. So stored state is
     * kept when the alias changes, and is never taken for another column of that name.
     */
    public Slot definedAs(String definition) {
        boolean isLong = definition.length() > LONGEST_DEFINITION;
        return new Slot(index, type, -1, isLong ? Long.toHexString(Values.digest(definition)) : definition, sql);
    }

    /** Its name, without the node that added it. */
    public String name() {
        int end = relation < 0 ? column.indexOf(MADE_BY) : -1;
        return end < 0 ? column : column.substring(0, end);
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
