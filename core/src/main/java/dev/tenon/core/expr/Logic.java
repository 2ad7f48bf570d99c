package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Three-valued AND, OR and NOT, and the expressions that choose between values. */
public final class Logic {
    private Logic() {}

    public static Expr and(List<Expr> operands) {
        return connective(Op.AND, operands);
    }

    public static Expr or(List<Expr> operands) {
        return connective(Op.OR, operands);
    }

    /** Builds one flat call, so that a long chain cannot overflow the stack. */
    private static Expr connective(Op op, List<Expr> operands) {
        List<Expr> flat = new ArrayList<>();
        for (Expr operand : operands) {
            if (operand instanceof Call call && call.op() == op) {
                flat.addAll(call.arguments());
            } else {
                flat.add(Coercion.condition(operand));
            }
        }
        if (flat.size() == 1) {
            return flat.get(0);
        }
        boolean decisive = op == Op.OR;
        CallSyntax spelling = CallSyntax.infix(decisive ? CallSyntax.OR : CallSyntax.AND, op.name(), flat.size());
        return Call.of(op, Type.BOOLEAN, flat, spelling, CallBody.over(flat, all -> decidedBy(decisive, all)));
    }

    private static CallBody decidedBy(boolean decisive, List<Expr> operands) {
        Expr[] all = operands.toArray(new Expr[0]);
        return (row, failures) -> {
            boolean unknown = false;
            for (Expr operand : all) {
                Object value = operand.evaluate(row, failures);
                if (value == null) {
                    unknown = true;
                } else if ((Boolean) value == decisive) {
                    return decisive;
                }
            }
            return unknown ? null : Boolean.valueOf(!decisive);
        };
    }

    public static Expr not(Expr operand) {
        Expr condition = Coercion.condition(operand);
        CallSyntax spelling = CallSyntax.operator(CallSyntax.NOT, "NOT ", "");
        return Call.of(Op.NOT, Type.BOOLEAN, List.of(condition), spelling, CallBody.of(condition, v -> !(Boolean) v));
    }

    /** CASE: a condition and its value, any number of times, then the value for when none holds. */
    public static Expr choose(List<Expr> parts) {
        int branches = parts.size() / 2;
        List<Expr> values = new ArrayList<>();
        Expr[] conditions = new Expr[branches];
        for (int i = 0; i < branches; i++) {
            conditions[i] = Coercion.condition(parts.get(2 * i));
            values.add(parts.get(2 * i + 1));
        }
        values.add(parts.get(2 * branches));
        Expr[] results = Coercion.alike(values).toArray(new Expr[0]);
        List<Expr> arguments = new ArrayList<>();
        List<String> pieces = new ArrayList<>();
        for (int i = 0; i < branches; i++) {
            Collections.addAll(arguments, conditions[i], results[i]);
            Collections.addAll(pieces, i == 0 ? "CASE WHEN " : " WHEN ", " THEN ");
        }
        arguments.add(results[branches]);
        Collections.addAll(pieces, " ELSE ", " END");
        CallBody body = CallBody.over(arguments, Logic::firstThatHolds);
        return Call.of(Op.NULL_AWARE, results[0].type(), arguments, CallSyntax.closed(pieces), body);
    }

    private static CallBody firstThatHolds(List<Expr> parts) {
        Expr[] all = parts.toArray(new Expr[0]);
        return (row, failures) -> {
            int at = 0;
            while (at < all.length - 1 && !all[at].holds(row, failures)) {
                at += 2;
            }
            return all[Math.min(at + 1, all.length - 1)].evaluate(row, failures);
        };
    }

    /** DECODE: a value, each candidate and its result, and perhaps a last result for when none equals the value. */
    static Expr decode(List<Expr> operands) {
        List<Expr> parts = new ArrayList<>(operands.subList(1, operands.size()));
        for (int i = 0; i < parts.size() - 1; i += 2) {
            parts.set(i, Comparisons.compare(Op.NULL_SAFE_EQUAL, operands.get(0), parts.get(i)));
        }
        if (parts.size() % 2 == 0) {
            parts.add(Constant.NULL);
        }
        return choose(parts);
    }

    public static Expr coalesce(List<Expr> operands) {
        List<Expr> alike = Coercion.alike(operands);
        CallSyntax spelling = CallSyntax.function("COALESCE", alike.size());
        return Call.of(Op.NULL_AWARE, alike.get(0).type(), alike, spelling, CallBody.over(alike, Logic::firstValue));
    }

    private static CallBody firstValue(List<Expr> operands) {
        Expr[] all = operands.toArray(new Expr[0]);
        return (row, failures) -> {
            for (Expr operand : all) {
                Object value = operand.evaluate(row, failures);
                if (value != null) {
                    return value;
                }
            }
            return null;
        };
    }

    /** GREATEST for a sign of 1, LEAST for -1. Both skip NULLs. */
    static Expr extreme(String name, List<Expr> operands, int sign) {
        List<Expr> alike = Coercion.alike(operands);
        CallBody body = CallBody.over(alike, all -> best(all, sign));
        return Call.of(Op.NULL_AWARE, alike.get(0).type(), alike, CallSyntax.function(name, alike.size()), body);
    }

    private static CallBody best(List<Expr> operands, int sign) {
        Expr[] all = operands.toArray(new Expr[0]);
        Comparator<Object> order = Comparisons.order(all[0].type());
        return (row, failures) -> {
            Object best = null;
            for (Expr operand : all) {
                Object value = operand.evaluate(row, failures);
                if (value != null && (best == null || Integer.signum(order.compare(value, best)) == sign)) {
                    best = value;
                }
            }
            return best;
        };
    }
}
