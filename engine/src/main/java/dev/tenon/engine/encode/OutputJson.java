package dev.tenon.engine.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonValues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Output that is JSON already: a record of the archive, or what an earlier Tenon has stored. It is sent as it is. */
public record OutputJson(byte[] json) implements OutputData {
    /**
     * Its fields as a row. JSON does not say which strings are times, so the columns are strings or JSON.
     *
     * @throws IllegalArgumentException unless this is one JSON object
     */
    @Override
    public OutputRow row() {
        List<String> names = new ArrayList<>();
        List<Type> types = new ArrayList<>();
        List<@Nullable Object> values = new ArrayList<>();
        int first = Json.start(json);
        try (JsonParser parser = JsonValues.UNLIMITED.createParser(json, first, json.length - first)) {
            Json.expectObject(parser.nextToken());
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken token = parser.nextToken();
                String text = token.isStructStart() || token == JsonToken.VALUE_STRING
                        ? written(parser, first)
                        : parser.getText();
                // A string with escapes stays JSON, so that it is written again with the same ones.
                boolean isPlainString = token == JsonToken.VALUE_STRING && text.indexOf('\\') < 0;
                names.add(name);
                types.add(isPlainString ? Type.STRING : Type.JSON);
                values.add(token == JsonToken.VALUE_NULL ? null : isPlainString ? parser.getText() : text);
            }
            Json.expectEnd(parser);
        } catch (IOException | BadRow e) {
            throw new IllegalArgumentException("not a JSON object", e);
        }
        return new OutputRow(new OutputSchema(names, types), values.toArray());
    }

    private String written(JsonParser parser, int first) throws IOException {
        int start = (int) parser.currentTokenLocation().getByteOffset();
        parser.skipChildren().finishToken();
        return new String(json, first + start, (int) parser.currentLocation().getByteOffset() - start, UTF_8);
    }

    @Override
    public void writeJson(JsonBuffer out) {
        out.raw(json);
    }

    @Override
    public int size() {
        return json.length;
    }
}
