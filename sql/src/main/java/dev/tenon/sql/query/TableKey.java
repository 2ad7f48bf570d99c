package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out, from a join's equalities, the key of the one table row that can match. */
final class TableKey {
    private TableKey() {}

    /** The key's values in its order and types, or null where the ON leaves a column open. */
    static @Nullable List<Expr> of(Table table, List<Expr> on, int right) {
        List<Expr> values = new ArrayList<>();
        for (int column : table.key()) {
            Expr value = valueOf(table.schema().columns().get(column), on, right);
            if (value == null) {
                return null;
            }
            values.add(value);
        }
        return List.copyOf(values);
    }

    static QueryError incomplete(Table table, BoundQuery query, int right) {
        BoundQuery.Step step = query.steps().get(right - 1);
        List<String> fixes = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (int column : table.key()) {
            Column declared = table.schema().columns().get(column);
            if (valueOf(declared, step.on(), right) == null) {
                String name = BoundQuery.slot(query.relations().get(right), right, column)
                        .sql();
                missing.add(name);
                fixes.add("compare " + name + " itself, by =, with a "
                        + declared.type().label() + " from the left side; CAST that side if need be");
            }
        }
        fixes.add("or, for the table as it stands, remove FOR SYSTEM_TIME AS OF");
        return new QueryError(
                QueryError.Code.NO_KEY,
                step.written().offset(),
                "a temporal join needs the whole key of " + table.name() + ", and this one does not fix "
                        + String.join(" or ", missing),
                fixes,
                null);
    }

    private static @Nullable Expr valueOf(Column column, List<Expr> on, int right) {
        for (Expr conjunct : on) {
            KeyPart equality = OnClause.equality(conjunct, right);
            if (equality == null) {
                continue;
            }
            // Text that is coerced to a number does not fix the key: '1' and '01' are two keys with the same value.
            Expr compared = equality.right() instanceof Call call && call.op() == Op.WIDEN
                    ? call.arguments().get(0)
                    : equality.right();
            if (compared instanceof Slot slot && slot.column().equals(column.name())) {
                return Casts.attempt(equality.left(), value -> Casts.cast(value, column.type()));
            }
        }
        return null;
    }
}
