package dev.tenon.sql.query;

import dev.tenon.core.plan.JoinType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A query as it is written. {@code joinClauses.get(i)} joins {@code from.get(i + 1)} to all before it. */
record Select(
        List<Item> items,
        List<TableReference> from,
        List<JoinClause> joinClauses,
        @Nullable SqlNode where) {
    sealed interface Item {}

    record Star(@Nullable Token qualifier) implements Item {}

    record Value(SqlNode node, String written, @Nullable Token alias) implements Item {}

    /** {@code asOf} is what follows {@code FOR SYSTEM_TIME AS OF}. */
    record TableReference(Token name, Token alias, @Nullable SqlNode asOf) {}

    /** A join as written. {@code offset} is that of the ON or USING, or of the JOIN or comma if it has neither. */
    record JoinClause(JoinType type, @Nullable SqlNode on, List<Token> using, int offset) {}
}
