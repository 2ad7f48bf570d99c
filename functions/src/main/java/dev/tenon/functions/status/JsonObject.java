package dev.tenon.functions.status;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A JSON object being put together. Its values are text, numbers, truths, objects, lists of those, and null. */
public final class JsonObject {
    private static final JsonFactory JSON = new JsonFactory();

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

    public JsonObject time(String name, OptionalLong micros) {
        return put(name, micros.isPresent() ? Figures.time(micros.getAsLong()) : null);
    }

    public JsonObject seconds(String name, OptionalLong micros) {
        return put(name, micros.isPresent() ? micros.getAsLong() / 1e6 : null);
    }

    /** An object or a list, as one line. */
    public static byte[] line(Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            write(value, json);
            json.writeRaw('\n');
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static void write(@Nullable Object value, JsonGenerator json) throws IOException {
        if (value instanceof JsonObject object) {
            write(object.fields, json);
        } else if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> field : map.entrySet()) {
                json.writeFieldName(String.valueOf(field.getKey()));
                write(field.getValue(), json);
            }
            json.writeEndObject();
        } else if (value instanceof List<?> list) {
            json.writeStartArray();
            for (Object item : list) {
                write(item, json);
            }
            json.writeEndArray();
        } else {
            // Without a codec, Jackson writes simple values only.
            json.writeObject(value);
        }
    }
}
