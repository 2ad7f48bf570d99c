package dev.tenon.core.plan;

import dev.tenon.core.expr.Slot;
import java.util.List;

/** A node that passes on rows of its one input as they are, so that what is known of those holds for its own. */
public sealed interface PassThrough extends Node permits Filter, Exchange {
    Node input();

    @Override
    default List<Node> inputs() {
        return List.of(input());
    }

    @Override
    default List<Slot> columns() {
        return input().columns();
    }

    @Override
    default List<Integer> uniqueKey() {
        return input().uniqueKey();
    }

    @Override
    default EventTimes times() {
        return input().times();
    }

    @Override
    default Partitioning partitioning() {
        return input().partitioning();
    }
}
