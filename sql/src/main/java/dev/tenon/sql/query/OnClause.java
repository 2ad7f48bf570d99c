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
 * A join's conjuncts, by the sides that they read. All of them read joined rows.
 *
 * @param left those that read the left side alone, or nothing
 */
record OnClause(List<Expr> left, List<Expr> right, List<Expr> both) {
    static OnClause of(List<Expr> conjuncts, int leftWidth) {
        OnClause on = new OnClause(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Expr conjunct : conjuncts) {
            BitSet read = Exprs.slots(conjunct);
            (read.length() <= leftWidth ? on.left : read.nextSetBit(0) >= leftWidth ? on.right : on.both).add(conjunct);
        }
        return on;
    }

    /**
     * The conjunct as an equality of something that does not read the right side with something that reads only it.
     * Each half reads the rows of its own side.
     */
    static @Nullable KeyPart equality(Expr conjunct, int leftWidth) {
        if (conjunct instanceof Call call && (call.op() == Op.EQUAL || call.op() == Op.NULL_SAFE_EQUAL)) {
            for (int first = 0; first < 2; first++) {
                Expr leftValue = call.arguments().get(first);
                Expr rightValue = call.arguments().get(1 - first);
                if (Exprs.slots(leftValue).length() <= leftWidth
                        && Exprs.slots(rightValue).nextSetBit(0) >= leftWidth) {
                    return new KeyPart(
                            leftValue, Exprs.shifted(rightValue, -leftWidth), call.op() == Op.NULL_SAFE_EQUAL);
                }
            }
        }
        return null;
    }
}
