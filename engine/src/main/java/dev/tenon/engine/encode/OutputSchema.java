package dev.tenon.engine.encode;

import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The names and types of an output's columns. */
public final class OutputSchema {
    private final List<String> names;
    private final Type[] types;
    /** What stands before each value in JSON: the comma, the quoted name and the colon. */
    final byte[][] labels;

    final int labelBytes;

    public OutputSchema(List<String> names, List<Type> types) {
        if (names.size() != types.size()) {
            throw new IllegalArgumentException(names + " do not pair with " + types);
        }
        this.names = List.copyOf(names);
        this.types = types.toArray(Type[]::new);
        this.labels = new byte[names.size()][];
        JsonBuffer out = new JsonBuffer(0);
        Arrays.setAll(
                labels,
                i -> out.raw(i == 0 ? "" : ",").string(names.get(i)).raw(':').take());
        this.labelBytes = Stream.of(labels).mapToInt(label -> label.length).sum();
    }

    public static OutputSchema of(List<Column> columns) {
        return new OutputSchema(
                columns.stream().map(Column::name).toList(),
                columns.stream().map(Column::type).toList());
    }

    public List<String> names() {
        return names;
    }

    public Type type(int column) {
        return types[column];
    }
}
