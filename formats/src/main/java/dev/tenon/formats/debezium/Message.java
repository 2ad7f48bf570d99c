package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RawRecord;
import java.util.Base64;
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
record Message(
        @Nullable TopLevelFields body, @Nullable RawRecord schema, Function<String, @Nullable String> attributes) {
    static Message unwrap(RawRecord data, Function<String, @Nullable String> attributes, Json json) throws BadRow {
        return of(data, attributes, json)
                .outOfWrapper(json)
                .outOfCloudEvent(json)
                .outOfWrapper(json);
    }

    /** Makes a message of a record without removing its wrappers. */
    static Message of(RawRecord data, Function<String, @Nullable String> attributes, Json json) throws BadRow {
        return new Message(
                data instanceof JsonRecord text && text.isVoid() ? null : TopLevelFields.of(data, json),
                null,
                attributes);
    }

    Message outOfWrapper(Json json) throws BadRow {
        if (body == null || !body.isWrapper()) {
            return this;
        }
        RawRecord payload = body.object("payload");
        return new Message(
                payload == null ? null : TopLevelFields.of(payload, json), body.object("schema"), attributes);
    }

    private Message outOfCloudEvent(Json json) throws BadRow {
        if (body == null || !body.has("specversion") || !body.has("type") || body.text("data") != null) {
            return this;
        }
        Message data = dataOfCloudEvent(body, json);
        if (data.body() == null && body.has("data_base64")) {
            throw new BadRow(
                    "the event's data is not JSON; set data.serializer.type=json in Debezium's CloudEvents converter");
        }
        return data;
    }

    /**
     * Returns a CloudEvent's data, with the event's attributes. The result has no body unless the data is a JSON
     * object.
     */
    Message dataOfCloudEvent(TopLevelFields event, Json json) throws BadRow {
        Map<String, String> own = new HashMap<>();
        for (String name : event.names()) {
            String text = event.text(name);
            if (text != null) {
                own.put(name.toLowerCase(Locale.ROOT), text);
            }
        }
        RawRecord data = event.object("data");
        return new Message(
                data == null ? objectInText(event, json) : TopLevelFields.of(data, json),
                null,
                name -> own.containsKey(name) ? own.get(name) : attributes.apply(name));
    }

    /**
     * Parses data that came as a string or in base64, or returns null if it is no object. Senders that are handed bytes
     * wrap them in this way even if they are JSON.
     */
    private static @Nullable TopLevelFields objectInText(TopLevelFields event, Json json) {
        String text = event.text("data");
        String base64 = event.text("data_base64");
        try {
            byte[] data = text != null
                    ? text.getBytes(UTF_8)
                    : base64 == null ? null : Base64.getMimeDecoder().decode(base64);
            return data == null ? null : TopLevelFields.of(JsonRecord.of(data), json);
        } catch (BadRow | IllegalArgumentException notAnObject) {
            return null;
        }
    }
}
