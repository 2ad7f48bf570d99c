package dev.tenon.core.plan;

import dev.tenon.core.expr.Slot;
import dev.tenon.core.time.FixedWindows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A node that keeps state for each key and window, and emits it when the window has ended. */
public sealed interface Windowed extends Stateful permits WindowAggregate, WindowOver, SessionAssign {
    Node input();

    /** The input's event-time column by which windows end. */
    int time();

    /** The windows of that column by which state is released. They are exact times unless the node cuts fixed windows. */
    default FixedWindows closesBy() {
        return FixedWindows.EXACT;
    }

    /** How far that column can trail the watermark. */
    default long lagMicros() {
        return input().times().lagMicros(time());
    }

    default Slot timeColumn() {
        return input().columns().get(time());
    }

    @Override
    default List<Node> inputs() {
        return List.of(input());
    }

    @Override
    default Partitioning partitioning() {
        return Partitioning.ANY;
    }

    @Override
    default List<Integer> storedColumns(int input) {
        return IntStream.range(0, input().columns().size()).boxed().toList();
    }

    @Override
    default OptionalLong retentionMicros() {
        return OptionalLong.empty();
    }

    @Override
    default boolean usesEventTime() {
        return true;
    }

    @Override
    default boolean buffers(int input) {
        return false;
    }

    /** Returns the properties that all these nodes have. */
    default Map<String, Property> keyAndTime() {
        Map<String, Property> properties = new LinkedHashMap<>();
        properties.put("time", Property.of(timeColumn()));
        properties.put(
                "key", Property.spelt(spell -> keyOf(0).stream().map(spell).collect(Collectors.joining(", "))));
        return properties;
    }

    /** Returns the property of a node that keeps whole rows, which a change of their columns would make unreadable. */
    default Property keptColumns() {
        return Property.spelt(spell -> input().columns().stream()
                .map(column -> spell.apply(column) + " " + column.type().label())
                .collect(Collectors.joining(", ")));
    }
}
