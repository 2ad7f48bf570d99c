package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out, from a join's equalities, the key of the one table row that can match. */
final class TableKey {
    private TableKey() {}

    /** The key's values in its order and types, or null where the ON leaves a column open. */
    static @Nullable List<Expr> of(Scan scan, JoinStep step) {
        Table table = (Table) scan.feed();
        List<Expr> values = new ArrayList<>();
        for (int column : table.key()) {
            Expr value = valueOf(scan.columns().get(column), step);
            if (value == null) {
                return null;
            }
            values.add(value);
        }
        return List.copyOf(values);
    }

    static QueryError incomplete(Scan scan, JoinStep step) {
        Table table = (Table) scan.feed();
        List<String> fixes = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (int column : table.key()) {
            Slot declared = scan.columns().get(column);
            if (valueOf(declared, step) == null) {
                String name = declared.sql();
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

    private static @Nullable Expr valueOf(Slot column, JoinStep step) {
        for (Expr conjunct : step.on()) {
            KeyPart equality = OnClause.equality(conjunct, step.first());
            if (equality == null) {
                continue;
            }
            // Text that is coerced to a number does not fix the key: '1' and '01' are two keys with the same value.
            Expr compared = equality.right() instanceof Call call && call.op() == Op.WIDEN
                    ? call.arguments().get(0)
                    : equality.right();
            if (compared instanceof Slot slot && slot.index() == column.index()) {
                return Casts.attempt(equality.left(), value -> Casts.cast(value, column.type()));
            }
        }
        return null;
    }
}
