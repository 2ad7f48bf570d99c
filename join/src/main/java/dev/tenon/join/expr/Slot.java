package dev.tenon.join.expr;

import dev.tenon.join.value.Type;
import org.jspecify.annotations.Nullable;

/**
 * A column's value in a row.
 *
 * @param relation the position in the FROM clause of the relation that fills it
 * @param column the column's declared name
 * @param sql the name as people read it, with the relation's alias
 */
public record Slot(int index, Type type, int relation, String column, String sql) implements Expr {
    @Override
    public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
        return row[index];
    }

    @Override
    public String signature() {
        return "$" + relation + "." + Spelling.name(column);
    }
}
