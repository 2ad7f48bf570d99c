package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A WHERE, split at its ANDs into the parts that have a subquery and those that have none. */
record WhereClause(List<SqlNode> plain, List<SqlNode> withSubqueries) {
    static WhereClause of(@Nullable SqlNode condition) {
        WhereClause where = new WhereClause(new ArrayList<>(), new ArrayList<>());
        if (condition != null) {
            where.add(condition);
        }
        return where;
    }

    private void add(SqlNode condition) {
        if (SqlNode.find(List.of(condition), SqlNode.Subquery.class).isEmpty()) {
            plain.add(condition);
        } else if (condition instanceof SqlNode.Operation all && all.operator() == SqlNode.Operator.AND) {
            all.operands().forEach(this::add);
        } else {
            withSubqueries.add(condition);
        }
    }

    /** Returns the conjuncts of the parts that have no subquery. */
    List<Expr> bind(ExpressionBinder binder) {
        return plain.stream()
                .flatMap(part -> Exprs.conjuncts(binder.condition(part)).stream())
                .toList();
    }
}
