package dev.tenon.core.expr;

import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Builds the arrays and maps that functions give. One that is too large is a failure, so that no row fills the heap. */
final class NestedValues {
    private NestedValues() {}

    static List<@Nullable Object> list(Collection<? extends @Nullable Object> elements) {
        List<@Nullable Object> list = Values.list(elements);
        Text.checkLength(Values.size(list));
        return list;
    }

    /** Applies a function to each element of an array that is not NULL. */
    static List<@Nullable Object> each(Object array, CallBody.Unary function) {
        List<@Nullable Object> results = new ArrayList<>(Values.asList(array));
        results.replaceAll(element -> element == null ? null : function.apply(element));
        return Collections.unmodifiableList(results);
    }

    /** Applies a function to each value of a map that is not NULL. */
    static SortedMap<String, @Nullable Object> eachValue(Object map, CallBody.Unary function) {
        SortedMap<String, @Nullable Object> results = new TreeMap<>(Values.asMap(map));
        results.replaceAll((key, value) -> value == null ? null : function.apply(value));
        return Collections.unmodifiableSortedMap(results);
    }

    /** Collects an array's elements, and fails as soon as they are too large. */
    static final class ArrayBuilder {
        private final List<@Nullable Object> elements = new ArrayList<>();
        private long size;

        void add(@Nullable Object element) {
            size += Values.ELEMENT_BYTES + Values.size(element);
            Text.checkLength(size);
            elements.add(element);
        }

        int count() {
            return elements.size();
        }

        List<@Nullable Object> build() {
            return Collections.unmodifiableList(elements);
        }
    }

    /** Collects a map's entries. As in Spark, a key that is NULL or comes twice is a failure. */
    static final class MapBuilder {
        private final Map<String, @Nullable Object> entries = new TreeMap<>();
        private long size;

        void put(@Nullable Object key, @Nullable Object value) {
            if (!(key instanceof String name) || entries.containsKey(name)) {
                throw new EvaluationFailure();
            }
            size += Values.ELEMENT_BYTES + name.length() + Values.size(value);
            Text.checkLength(size);
            entries.put(name, value);
        }

        SortedMap<String, @Nullable Object> build() {
            return Values.map(entries);
        }
    }
}
