package dev.tenon.blackbox;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.UUID;

/** A CloudEvent to send. Its data is text, so that a test can send broken JSON in binary mode. */
public record Event(String type, String source, String id, String data) {
    public static Event of(String type, String id, String data) {
        return new Event(type, "/test", id, data);
    }

    public static Event tick() {
        return of("dev.tenon.tick", UUID.randomUUID().toString(), "{}");
    }

    public Map<String, String> binaryHeaders() {
        return Map.of(
                "Content-Type",
                "application/json",
                "ce-specversion",
                "1.0",
                "ce-type",
                type,
                "ce-source",
                source,
                "ce-id",
                id);
    }

    public JsonNode structured() {
        ObjectNode event = Json.object()
                .put("specversion", "1.0")
                .put("type", type)
                .put("source", source)
                .put("id", id);
        return event.put("datacontenttype", "application/json").set("data", Json.parse(data));
    }
}
