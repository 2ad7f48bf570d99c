package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.value.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as it is written, before its names are looked up. */
sealed interface SqlNode {
    /** Where an error about it points. */
    int offset();

    record Literal(Expr value, int offset) implements SqlNode {}

    record Name(@Nullable Token qualifier, Token name) implements SqlNode {
        @Override
        public int offset() {
            return (qualifier == null ? name : qualifier).offset();
        }
    }

    record Operation(Operator operator, List<SqlNode> operands, int offset) implements SqlNode {}

    /** The name is in upper case. */
    record Invocation(String name, List<SqlNode> arguments, int offset) implements SqlNode {}

    /** {@code digits} is a decimal's precision and scale, or empty; a lenient cast's failure is not counted. */
    record Cast(SqlNode operand, Type type, List<Integer> digits, boolean lenient, int offset) implements SqlNode {}

    enum Operator {
        OR,
        AND,
        NOT,
        EQUAL,
        NOT_EQUAL,
        NULL_SAFE_EQUAL,
        LESS,
        AT_MOST,
        GREATER,
        AT_LEAST,
        IS_NULL,
        /** The operands are the value, the lower end and the upper end. */
        BETWEEN,
        IN,
        /** The operands are the text, the pattern and the escape character. */
        LIKE,
        ILIKE,
        PLUS,
        MINUS,
        TIMES,
        DIVIDE,
        INTEGER_DIVIDE,
        REMAINDER,
        NEGATE,
        POSITIVE,
        /** The operands are the text and the characters to remove. */
        TRIM_LEADING,
        TRIM_TRAILING,
        /** The operands are each condition and its value, and then the ELSE. */
        CASE,
        /** The operands are the compared value, each candidate and its value, and then the ELSE. */
        SIMPLE_CASE
    }
}
