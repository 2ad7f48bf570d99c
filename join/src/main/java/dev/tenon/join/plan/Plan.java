package dev.tenon.join.plan;

import dev.tenon.join.expr.Expr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query as a left-to-right chain: join {@code i} joins all that came before with relation {@code i + 1}.
 *
 * <p>Every row in the chain is an array of {@code width} slots, one for each needed column of each relation. The slots
 * of a relation that has not joined, or did not match, are NULL. Every expression here reads those slots.
 *
 * @param joins empty for a query of one source
 * @param where what is left of the WHERE once parts have moved into {@link Relation#filter}
 */
public record Plan(
        List<Relation> relations,
        List<Join> joins,
        @Nullable Expr where,
        List<Selected> select,
        int width) {
    /** One field of a result. */
    public record Selected(String name, Expr expr) {}
}
