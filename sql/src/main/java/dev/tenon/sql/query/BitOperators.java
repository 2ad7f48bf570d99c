package dev.tenon.sql.query;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The infix operators on bits, each named as the function that it stands for. */
enum BitOperators {
    BITOR("|", 1),
    BITXOR("^", 2),
    BITAND("&", 3),
    SHIFTLEFT("<<", 4),
    SHIFTRIGHTUNSIGNED(">>>", 4),
    SHIFTRIGHT(">>", 4);

    private final String symbol;
    private final int precedence;

    BitOperators(String symbol, int precedence) {
        this.symbol = symbol;
        this.precedence = precedence;
    }

    /** Reads operands, and any of these operators between them. */
    static SqlNode read(Tokens tokens, Supplier<SqlNode> operand) {
        return extend(operand.get(), 1, tokens, operand);
    }

    private static SqlNode extend(SqlNode first, int loosest, Tokens tokens, Supplier<SqlNode> operand) {
        SqlNode node = first;
        for (BitOperators next = next(tokens); next != null && next.precedence >= loosest; next = next(tokens)) {
            int offset = tokens.peek().offset();
            for (int i = 0; i < next.symbol.length(); i++) {
                tokens.next();
            }
            SqlNode right = extend(operand.get(), next.precedence + 1, tokens, operand);
            node = new SqlNode.Invocation(next.name(), List.of(node, right), offset);
        }
        return node;
    }

    private static @Nullable BitOperators next(Tokens tokens) {
        for (BitOperators operator : values()) {
            if (operator.comesNext(tokens)) {
                return operator;
            }
        }
        return null;
    }

    /** A shift is several tokens that touch, since {@code >>} also ends a type such as {@code ARRAY<ARRAY<INT>>}. */
    private boolean comesNext(Tokens tokens) {
        for (int i = 0; i < symbol.length(); i++) {
            Token token = tokens.peek(i);
            if (!token.is(symbol.substring(i, i + 1))
                    || token.offset() != tokens.peek().offset() + i) {
                return false;
            }
        }
        return true;
    }
}
