package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * One equality of a join's key. Each expression reads the rows of its own side. Both expressions have one type, or are
 * a long and a decimal.
 *
 * @param nullSafe whether NULL equals NULL
 */
public record KeyPart(Expr left, Expr right, boolean nullSafe) {
    /** Writes a key's equalities, given the way to spell an expression. */
    public static String text(List<KeyPart> key, Function<Expr, String> spell) {
        return key.stream()
                .map(part -> spell.apply(part.left) + (part.nullSafe ? " <=> " : " = ") + spell.apply(part.right))
                .collect(Collectors.joining(" AND "));
    }

    public Expr of(Side side) {
        return side == Side.LEFT ? left : right;
    }
}
