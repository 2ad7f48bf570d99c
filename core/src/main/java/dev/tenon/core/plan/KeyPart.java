package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;

/**
 * One equality of a join's key. Each expression reads the rows of its own side. Both expressions have one type, or are
 * a long and a decimal.
 *
 * @param nullSafe whether NULL equals NULL
 */
public record KeyPart(Expr left, Expr right, boolean nullSafe) {
    public Expr of(Side side) {
        return side == Side.LEFT ? left : right;
    }
}
