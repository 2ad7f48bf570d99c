package dev.tenon.tools.knative;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A YAML mapping that keeps its order. A value is text, a whole number, a boolean, a list or another mapping. */
final class YamlMapping {
    private final Map<String, Object> entries = new LinkedHashMap<>();

    static YamlMapping of(String key, Object value) {
        return new YamlMapping().and(key, value);
    }

    YamlMapping and(String key, @Nullable Object value) {
        if (value != null) {
            entries.put(key, value);
        }
        return this;
    }

    /** Returns a mapping with one value, under nested keys such as {@code spec.template}. */
    static YamlMapping at(String path, Object value) {
        return new YamlMapping().andAt(path, value);
    }

    /** Adds a value under nested keys, and makes the mappings on the way that are not there yet. */
    YamlMapping andAt(String path, Object value) {
        String[] keys = path.split("\\.", 2);
        return and(keys[0], keys.length == 1 ? value : child(keys[0]).andAt(keys[1], value));
    }

    /** Adds values at the end of a list, which need not be there yet. */
    YamlMapping append(String key, List<?> values) {
        List<Object> all = new ArrayList<>(entries.get(key) instanceof List<?> list ? list : List.of());
        all.addAll(values);
        return and(key, all);
    }

    /** Returns the mapping under this key, or an empty one if there is none. */
    YamlMapping child(String key) {
        return entries.get(key) instanceof YamlMapping child ? child : new YamlMapping();
    }

    /** Returns the first mapping in the list under this key. */
    YamlMapping first(String key) {
        return (YamlMapping) ((List<?>) requireNonNull(entries.get(key))).get(0);
    }

    /** Returns the text under this key, or an empty string if there is none. */
    String text(String key) {
        return entries.get(key) instanceof String text ? text : "";
    }

    Map<String, Object> entries() {
        return entries;
    }
}
