package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RawRecord;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A record with its wrappers taken off: the structured CloudEvent, and Kafka Connect's schema and payload.
 *
 * @param body null for a tombstone
 * @param event the structured CloudEvent that a source's row came in
 */
record Message(
        @Nullable TopLevelFields body,
        @Nullable RawRecord schema,
        Function<String, @Nullable String> attributes,
        Origin.@Nullable Event event) {
    /** Removes all the wrappers of a table's record. */
    static Message ofTable(RawRecord data, Function<String, @Nullable String> attributes, Json json) throws BadRow {
        return of(data, attributes, json).payload().tableData(json).payload();
    }

    /** Removes those wrappers of a source's record that the columns' paths are not meant for. */
    static Message ofSource(
            RawRecord data, Function<String, @Nullable String> attributes, List<List<String>> paths, Json json)
            throws BadRow {
        return of(data, attributes, json)
                .sourcePayload(paths)
                .sourceData(paths, json)
                .sourcePayload(paths);
    }

    private static Message of(RawRecord data, Function<String, @Nullable String> attributes, Json json) throws BadRow {
        boolean isVoid = data instanceof JsonRecord text && text.isVoid();
        return new Message(isVoid ? null : new TopLevelFields(data, json), null, attributes, null);
    }

    private Message payload() throws BadRow {
        return body == null || !body.isWrapper()
                ? this
                : new Message(body.fields("payload"), body.object("schema"), attributes, event);
    }

    private Message sourcePayload(List<List<String>> paths) throws BadRow {
        if (body == null || !body.isWrapper()) {
            return this;
        }
        Message inner = payload();
        return Envelope.CONNECT.isReadBy(paths, body, inner.body) ? this : inner;
    }

    private Message tableData(Json json) throws BadRow {
        if (body == null || !body.has("specversion") || !body.has("type") || body.text("data") != null) {
            return this;
        }
        Message data = dataOf(body, null, json);
        if (data.body == null && body.has("data_base64")) {
            throw new BadRow(
                    "the event's data is not JSON; set data.serializer.type=json in Debezium's CloudEvents converter");
        }
        return data;
    }

    private Message sourceData(List<List<String>> paths, Json json) throws BadRow {
        String id = body == null ? null : body.text("id");
        String source = body == null ? null : body.text("source");
        if (body == null || id == null || source == null || !body.has("specversion") || !body.has("type")) {
            return this;
        }
        Message data = dataOf(body, new Origin.Event(source, id), json);
        if (Envelope.CLOUD_EVENT.isReadBy(paths, body, data.body)) {
            return this;
        } else if (data.body == null && data.attributes.apply(ChangeEvent.OP_ATTRIBUTE) == null && !paths.isEmpty()) {
            throw new BadRow("the CloudEvent's data is not a JSON object; send one object for each row");
        }
        return data;
    }

    /** Returns a CloudEvent's data with its attributes. The result has no body unless the data is a JSON object. */
    private Message dataOf(TopLevelFields cloudEvent, Origin.@Nullable Event origin, Json json) throws BadRow {
        Map<String, String> own = cloudEvent.texts("");
        TopLevelFields data = cloudEvent.fields("data");
        return new Message(
                data == null ? objectInText(cloudEvent, json) : data,
                null,
                name -> own.containsKey(name) ? own.get(name) : attributes.apply(name),
                origin);
    }

    /** Parses an object that came as a string or in base64, as senders wrap JSON bytes, or returns null. */
    private static @Nullable TopLevelFields objectInText(TopLevelFields event, Json json) {
        String text = event.text("data");
        String base64 = event.text("data_base64");
        try {
            byte[] data = text != null
                    ? text.getBytes(UTF_8)
                    : base64 == null ? null : Base64.getMimeDecoder().decode(base64);
            return data == null ? null : new TopLevelFields(JsonRecord.of(data), json);
        } catch (BadRow | IllegalArgumentException notAnObject) {
            return null;
        }
    }
}
