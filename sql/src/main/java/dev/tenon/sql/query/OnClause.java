package dev.tenon.sql.query;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Op;
import dev.tenon.core.plan.KeyPart;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A join's conjuncts, by the sides that they read.
 *
 * @param left those that read the left side alone, or nothing
 */
record OnClause(List<Expr> left, List<Expr> right, List<Expr> both) {
    static OnClause of(List<Expr> conjuncts, int right) {
        OnClause on = new OnClause(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Expr conjunct : conjuncts) {
            BitSet read = Exprs.relations(conjunct);
            (!read.get(right) ? on.left : read.cardinality() == 1 ? on.right : on.both).add(conjunct);
        }
        return on;
    }

    /**
     * The conjunct as an equality of something that does not read the right relation with something that reads only it.
     */
    static @Nullable KeyPart equality(Expr conjunct, int right) {
        if (conjunct instanceof Call call && (call.op() == Op.EQUAL || call.op() == Op.NULL_SAFE_EQUAL)) {
            for (int first = 0; first < 2; first++) {
                Expr leftValue = call.arguments().get(first);
                Expr rightValue = call.arguments().get(1 - first);
                if (!Exprs.relations(leftValue).get(right)
                        && Exprs.relations(rightValue).nextSetBit(0) == right) {
                    return new KeyPart(leftValue, rightValue, call.op() == Op.NULL_SAFE_EQUAL);
                }
            }
        }
        return null;
    }
}
