package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An operator or function over its arguments, which already have the types that it needs. */
public final class Call implements Expr {
    private final Op op;
    private final Type type;
    private final List<Expr> arguments;
    private final CallSyntax spelling;
    private final CallBody body;
    private final CallBody.@Nullable Movable movable;
    private final @Nullable Unit lastUnit;
    private final long size;

    private Call(Op op, Type type, List<Expr> arguments, CallSyntax spelling, CallBody body, @Nullable Unit lastUnit) {
        this.op = op;
        this.type = type;
        this.arguments = List.copyOf(arguments);
        this.spelling = spelling;
        this.movable = body instanceof CallBody.Movable made ? made : null;
        this.body = movable == null ? body : movable.code();
        this.lastUnit = lastUnit;
        long terms = 1;
        for (Expr argument : arguments) {
            terms += argument instanceof Call call ? call.size : 1;
        }
        this.size = terms;
    }

    /**
     * Creates a call, and folds it if its arguments are constant. A call that fails is not folded, so that its failure
     * is counted on each row.
     */
    static Expr of(Op op, Type type, List<Expr> arguments, CallSyntax spelling, CallBody body) {
        if (allConstant(arguments)) {
            Failures failures = new Failures();
            Object value = body.evaluate(new Object[0], failures);
            if (failures.count() == 0) {
                return new Constant(type, value);
            }
        }
        return new Call(op, type, arguments, spelling, body, null);
    }

    /** Like {@link #of}, for a call that must keep its spelling even if it is constant. */
    static Expr unfolded(Op op, Type type, List<Expr> arguments, CallSyntax spelling, CallBody body) {
        return new Call(op, type, arguments, spelling, body, null);
    }

    /** Like {@link #of}, for a call whose value is a length of time. */
    static Expr interval(Op op, Unit last, List<Expr> arguments, CallSyntax spelling, CallBody body) {
        return of(op, Type.LONG, arguments, spelling, body) instanceof Constant known
                        && known.value() instanceof Long micros
                ? new Interval(0, micros, last)
                : new Call(op, Type.LONG, arguments, spelling, body, last);
    }

    private static boolean allConstant(List<Expr> arguments) {
        for (Expr argument : arguments) {
            if (!(argument instanceof Constant || argument instanceof Interval)) {
                return false;
            }
        }
        return true;
    }

    Expr movedBy(SlotMover mover) {
        if (arguments.isEmpty()) {
            return this;
        }
        List<Expr> others = mover.move(arguments);
        CallBody.Movable from = movable != null
                ? movable
                : CallBody.readingSlots(body, slots().distinct().toList());
        CallBody other = CallBody.over(mover.move(from.operands()), from.maker());
        return lastUnit == null
                ? of(op, type, others, spelling, other)
                : interval(op, lastUnit, others, spelling, other);
    }

    /** Whether this is a call of the function with this name, which is in upper case. */
    public boolean isFunction(String name) {
        return spelling.opensWith(name + "(");
    }

    public Op op() {
        return op;
    }

    public List<Expr> arguments() {
        return arguments;
    }

    /** How many terms the expression has, counting one that is used twice as two. */
    public long size() {
        return size;
    }

    /** Null unless its value is a length of time; see {@link Interval#last}. */
    @Nullable
    Unit lastUnit() {
        return lastUnit;
    }

    CallSyntax spelling() {
        return spelling;
    }

    @Override
    public Type type() {
        return type;
    }

    @Override
    public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
        return body.evaluate(row, failures);
    }

    @Override
    public String sql() {
        return spelling.write(arguments, false);
    }

    @Override
    public String signature() {
        return spelling.write(arguments, true);
    }

    @Override
    public String toString() {
        return sql();
    }
}
