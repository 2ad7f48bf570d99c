package dev.tenon.tools.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import dev.tenon.formats.cloudevents.Event;
import java.io.IOException;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** An event in structured mode, on one line. */
final class EventLine {
    private static final JsonFactory JSON = new JsonFactory();

    private EventLine() {}

    static String of(Event event) throws IOException {
        StringWriter line = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(line)) {
            json.writeStartObject();
            for (Map.Entry<String, String> attribute : new TreeMap<>(event.attributes()).entrySet()) {
                if (!attribute.getKey().matches("data(_base64)?")) {
                    json.writeStringField(attribute.getKey(), attribute.getValue());
                }
            }
            String text = new String(event.data(), UTF_8);
            if (Arrays.equals(text.getBytes(UTF_8), event.data()) && isObject(text)) {
                json.writeFieldName("data");
                // The JSON is copied as text so that numbers keep their digits. A line break can only lie between
                // tokens, so it is safe to replace.
                json.writeRawValue(text.replace('\n', ' ').replace('\r', ' '));
            } else if (event.data().length > 0) {
                json.writeBinaryField("data_base64", event.data());
            }
            json.writeEndObject();
        }
        return line.toString();
    }

    private static boolean isObject(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            return text.stripLeading().startsWith("{")
                    && parser.nextToken() != null
                    && parser.skipChildren().nextToken() == null;
        } catch (IOException notJson) {
            return false;
        }
    }
}
