package dev.tenon.core.expr;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;

/** Replaces the slots of an expression. A call and its body share their arguments, so each is moved only once. */
final class SlotMover {
    private final Function<Slot, Expr> to;
    private final IdentityHashMap<Expr, Expr> moved = new IdentityHashMap<>();

    SlotMover(Function<Slot, Expr> to) {
        this.to = to;
    }

    Expr move(Expr expr) {
        Expr known = moved.get(expr);
        if (known == null) {
            known = expr instanceof Call call ? call.movedBy(this) : expr instanceof Slot slot ? to.apply(slot) : expr;
            moved.put(expr, known);
        }
        return known;
    }

    List<Expr> move(List<Expr> exprs) {
        List<Expr> all = new ArrayList<>(exprs.size());
        for (Expr expr : exprs) {
            all.add(move(expr));
        }
        return all;
    }
}
