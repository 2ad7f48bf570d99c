package dev.tenon.tools.knative;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A YAML mapping that keeps its order. A value is text, a whole number, a boolean, a list or more fields. */
final class Fields {
    private final Map<String, Object> entries = new LinkedHashMap<>();

    static Fields of(String key, Object value) {
        return new Fields().and(key, value);
    }

    /** Adds a field, unless its value is null. */
    Fields and(String key, @Nullable Object value) {
        if (value != null) {
            entries.put(key, value);
        }
        return this;
    }

    /** Adds values at the end of a list, which need not be there yet. */
    Fields append(String key, List<?> values) {
        List<Object> all = new ArrayList<>(entries.get(key) instanceof List<?> list ? list : List.of());
        all.addAll(values);
        return and(key, all);
    }

    /** Empty fields if there are none under this key. */
    Fields child(String key) {
        return entries.get(key) instanceof Fields child ? child : new Fields();
    }

    /** The head of a list of fields. */
    Fields first(String key) {
        return (Fields) ((List<?>) requireNonNull(entries.get(key))).get(0);
    }

    /** Empty if there is no text under this key. */
    String text(String key) {
        return entries.get(key) instanceof String text ? text : "";
    }

    Map<String, Object> entries() {
        return entries;
    }
}
