package dev.tenon.cdc;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A record with its wrappers taken off: the structured CloudEvent, and Kafka Connect's schema and payload.
 *
 * @param body null for a tombstone
 */
record Message(@Nullable Members body, Members.@Nullable Span schema, Function<String, @Nullable String> attributes) {
    static Message unwrap(byte[] data, Function<String, @Nullable String> attributes, Json json) throws BadRow {
        Members.Span span = Members.Span.of(data);
        return new Message(span.isVoid() ? null : Members.of(span, json), null, attributes)
                .outOfWrapper(json)
                .outOfCloudEvent(json)
                .outOfWrapper(json);
    }

    private Message outOfWrapper(Json json) throws BadRow {
        if (body == null || !body.isWrapper()) {
            return this;
        }
        Members.Span payload = body.object("payload");
        return new Message(payload == null ? null : Members.of(payload, json), body.object("schema"), attributes);
    }

    private Message outOfCloudEvent(Json json) throws BadRow {
        if (body == null || !body.has("specversion") || !body.has("type") || body.text("data") != null) {
            return this;
        }
        if (body.has("data_base64")) {
            throw new BadRow(
                    "the event's data is not JSON; set data.serializer.type=json in Debezium's CloudEvents converter");
        }
        Map<String, String> own = new HashMap<>();
        for (String name : body.names()) {
            String text = body.text(name);
            if (text != null) {
                own.put(name.toLowerCase(Locale.ROOT), text);
            }
        }
        Members.Span data = body.object("data");
        return new Message(
                data == null ? null : Members.of(data, json),
                null,
                name -> own.containsKey(name) ? own.get(name) : attributes.apply(name));
    }
}
