package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A node whose operator keeps rows. A tick advances these in the plan's order. */
public sealed interface Stateful extends Node permits Join {
    /** Its place among the plan's stateful nodes, from 0. The names of its state and its counts have this number. */
    int number();

    /** What people call such a node, as in "join". It is stored, as a part of {@link Plan#idOf the node's id}. */
    String kind();

    /** All that decides which rows it keeps, under what key and for how long, by name. It is stored beside the state. */
    Map<String, Property> properties();

    /** What it keeps the rows of an input by. */
    List<Expr> keyOf(int input);

    /** The columns of an input that are stored, or sent to another shard: those that this or a later node reads. */
    List<Integer> storedColumns(int input);

    /** How far behind the watermark a kept row can be; or, with {@link #retentionMicros}, behind the clock. */
    long keepMicros();

    /** For how long it keeps rows by the wall clock; empty if the clock plays no part. */
    OptionalLong retentionMicros();

    /**
     * The size of the windows that it puts event times in, or 1 if it goes by the times themselves; empty if it does not
     * go by event time. A source's row is late once its window has ended.
     */
    OptionalLong windowMicros();

    /** Whether it buffers the rows of an input. A table's rows are stored once, for all that read them. */
    default boolean buffers(int input) {
        return !(inputs().get(input) instanceof Scan scan && scan.feed() instanceof Table);
    }
}
