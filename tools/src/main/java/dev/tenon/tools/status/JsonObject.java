package dev.tenon.tools.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.tools.why.Phrases;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds a JSON object whose values are text, numbers, booleans, objects, lists of those, or null. */
public final class JsonObject {

    private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

    public JsonObject put(String name, @Nullable Object value) {
        fields.put(name, value);
        return this;
    }

    public JsonObject put(String name, OptionalLong value) {
        return put(name, value.isPresent() ? value.getAsLong() : null);
    }

    public JsonObject put(String name, OptionalDouble value) {
        return put(name, value.isPresent() ? value.getAsDouble() : null);
    }

    public <T> JsonObject list(String name, Collection<T> items, Function<T, JsonObject> object) {
        return put(name, items.stream().map(object).toList());
    }

    public JsonObject word(String name, Enum<?> value) {
        return put(name, value.name().toLowerCase(Locale.ROOT));
    }

    public JsonObject time(String name, long micros) {
        return time(name, OptionalLong.of(micros));
    }

    public JsonObject time(String name, OptionalLong micros) {
        return put(name, micros.isPresent() ? Phrases.time(micros.getAsLong()) : null);
    }

    public JsonObject seconds(String name, OptionalLong micros) {
        return put(name, micros.isPresent() ? micros.getAsLong() / 1e6 : null);
    }

    /** Prints an object or a list as one line of JSON. */
    public static byte[] line(Object value) {
        return (new String(JsonValues.print(plain(value)), UTF_8) + '\n').getBytes(UTF_8);
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof JsonObject object) {
            return plain(object.fields);
        } else if (value instanceof Map<?, ?> map) {
            TypedRecord record = new TypedRecord();
            map.forEach((name, field) -> record.add(String.valueOf(name), plain(field)));
            return record;
        }
        return value instanceof List<?> list
                ? list.stream().map(JsonObject::plain).toList()
                : value;
    }
}
