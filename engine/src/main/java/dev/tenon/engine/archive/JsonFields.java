package dev.tenon.engine.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The members of a JSON object as text: a string's own, and any other value's JSON. A null has none. */
public final class JsonFields {
    /** What is read here is output, which has passed the limits on its way in. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private final Map<String, @Nullable String> texts = new LinkedHashMap<>();
    private final Set<String> strings = new HashSet<>();

    private JsonFields() {}

    /** Throws {@link IllegalArgumentException} unless this is one JSON object. */
    public static JsonFields of(byte[] json) {
        JsonFields fields = new JsonFields();
        int first = Json.start(json);
        try (JsonParser parser = JSON.createParser(json, first, json.length - first)) {
            Json.expectObject(parser.nextToken());
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken token = parser.nextToken();
                if (token.isScalarValue()) {
                    fields.texts.put(name, token == JsonToken.VALUE_NULL ? null : parser.getText());
                } else {
                    int start = (int) parser.currentTokenLocation().getByteOffset();
                    int end = (int) parser.skipChildren().currentTokenLocation().getByteOffset() + 1;
                    fields.texts.put(name, new String(json, first + start, end - start, UTF_8));
                }
                if (token == JsonToken.VALUE_STRING) {
                    fields.strings.add(name);
                }
            }
            Json.expectEnd(parser);
        } catch (IOException | BadRow e) {
            throw new IllegalArgumentException("not a JSON object", e);
        }
        return fields;
    }

    static JsonGenerator writer(OutputStream out) throws IOException {
        return JSON.createGenerator(out);
    }

    /** In the object's order, with those that are null. */
    public Set<String> names() {
        return texts.keySet();
    }

    public @Nullable String text(String name) {
        return texts.get(name);
    }

    public boolean isString(String name) {
        return strings.contains(name);
    }

    String required(String name) {
        String text = texts.get(name);
        if (text == null) {
            throw new IllegalArgumentException("no " + name);
        }
        return text;
    }
}
