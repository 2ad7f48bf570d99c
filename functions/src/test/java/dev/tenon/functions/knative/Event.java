package dev.tenon.functions.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.tools.wiring.Http;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A CloudEvent. Like Knative's SDKs, it neither encodes nor decodes header values. */
public record Event(Map<String, String> attributes, String data) {
    public static Event of(String type, String id, String data) {
        return new Event(Map.of("specversion", "1.0", "type", type, "id", id, "source", "/shop"), data);
    }

    /** Empty unless the request is a binary-mode event. */
    static Optional<Event> in(Http.Request request) {
        Map<String, String> attributes = new TreeMap<>();
        request.headers().forEach((name, value) -> {
            if (name.regionMatches(true, 0, "ce-", 0, 3)) {
                attributes.put(name.substring(3).toLowerCase(Locale.ROOT), value);
            }
        });
        return attributes.keySet().containsAll(List.of("specversion", "type", "id", "source"))
                ? Optional.of(new Event(attributes, new String(request.body(), UTF_8)))
                : Optional.empty();
    }

    public String id() {
        return attributes.get("id");
    }

    public String type() {
        return attributes.get("type");
    }

    public JsonNode json() {
        try {
            return Manifests.JSON.readTree(data);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Event with(String attribute, Object value) {
        Map<String, String> more = new TreeMap<>(attributes);
        more.put(attribute, value.toString());
        return new Event(more, data);
    }

    Http.Request postTo(URI address, Optional<String> token, Duration timeout) {
        Map<String, String> headers = new TreeMap<>();
        attributes.forEach((name, value) -> headers.put("ce-" + name, value));
        if (!data.isEmpty()) {
            headers.put("content-type", "application/json");
        }
        token.ifPresent(jwt -> headers.put("authorization", "Bearer " + jwt));
        return new Http.Request("POST", address, headers, data.getBytes(UTF_8), timeout);
    }
}
