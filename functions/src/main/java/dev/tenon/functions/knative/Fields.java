package dev.tenon.functions.knative;

import java.util.LinkedHashMap;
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

    Map<String, Object> entries() {
        return entries;
    }
}
