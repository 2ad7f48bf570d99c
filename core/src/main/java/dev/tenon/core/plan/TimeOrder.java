package dev.tenon.core.plan;

import dev.tenon.core.aggregate.SortKey;
import dev.tenon.core.expr.Expr;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The PARTITION BY and ORDER BY of an OVER whose order starts with a rising event time.
 *
 * @param time the index of that column in the input's rows
 * @param thenBy the rest of the ORDER BY. What it leaves tied goes by the rows' own values.
 */
public record TimeOrder(List<Expr> partition, int time, List<SortKey> thenBy) {
    public List<Expr> expressions() {
        return Stream.concat(partition.stream(), thenBy.stream().map(SortKey::expr))
                .toList();
    }

    TimeOrder movedTo(Pruned input) {
        return new TimeOrder(
                input.move(partition),
                input.move(time),
                thenBy.stream().map(key -> key.map(input::move)).toList());
    }

    /** Writes the ORDER BY's keys, given the way to spell an expression. */
    public String text(Node input, Function<Expr, String> spell) {
        return Stream.concat(
                        Stream.of(spell.apply(input.columns().get(time))),
                        thenBy.stream().map(key -> key.text(spell)))
                .collect(Collectors.joining(", "));
    }
}
