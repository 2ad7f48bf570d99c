package dev.tenon.core.plan;

import dev.tenon.core.expr.Slot;
import java.util.List;
import java.util.OptionalInt;

/**
 * One step of a plan. Each node derives the properties of its output from its inputs, and the planner, the engine and
 * {@code explain} rely on those.
 */
public sealed interface Node permits Scan, PassThrough, Stateful, Result {
    List<Node> inputs();

    /** The same node over other inputs, which have the same columns. */
    Node withInputs(List<Node> others);

    /** The row type. Each column's index is its place in this node's rows. */
    List<Slot> columns();

    /** The columns whose values no two rows share. Empty where only a row's id tells it from another. */
    List<Integer> uniqueKey();

    /** The columns that are event times, and how far each can trail the watermark. */
    EventTimes times();

    /** In which shard a row is when it leaves this node. */
    Partitioning partitioning();

    /** Whether a row can be retracted after it has been emitted. If not, the rows are final. */
    default boolean isUpdating() {
        return inputs().stream().anyMatch(Node::isUpdating);
    }

    /** The scans that this node's rows come from, from left to right. */
    default List<Scan> scans() {
        return inputs().stream().flatMap(input -> input.scans().stream()).toList();
    }

    /** Returns the index in this node's rows of a declared column of a scan's feed, if they have that column. */
    default OptionalInt indexOf(Scan scan, int declared) {
        String name = scan.feed().schema().columns().get(declared).name();
        return columns().stream()
                .filter(column ->
                        column.relation() == scan.position() && column.column().equals(name))
                .mapToInt(Slot::index)
                .findFirst();
    }

    /** Returns the index in this node's rows of the {@code time} column of a scan's feed, if they have that column. */
    default OptionalInt timeOf(Scan scan) {
        OptionalInt declared = scan.feed().time();
        return declared.isPresent() ? indexOf(scan, declared.getAsInt()) : declared;
    }
}
