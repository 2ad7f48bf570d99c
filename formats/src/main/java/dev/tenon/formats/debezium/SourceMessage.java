package dev.tenon.formats.debezium;

import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.RawRecord;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A source's record, without those wrappers that its columns do not read.
 *
 * @param event the structured CloudEvent that it came in
 */
record SourceMessage(Message message, Origin.@Nullable Event event) {
    /**
     * Removes the wrappers that the columns are not meant for.
     *
     * @param paths the paths of the columns that read fields
     */
    static SourceMessage unwrap(
            RawRecord data, Function<String, @Nullable String> attributes, List<List<String>> paths, Json json)
            throws BadRow {
        return new SourceMessage(Message.of(data, attributes, json), null)
                .outOfWrapper(paths, json)
                .outOfCloudEvent(paths, json)
                .outOfWrapper(paths, json);
    }

    private SourceMessage outOfWrapper(List<List<String>> paths, Json json) throws BadRow {
        TopLevelFields body = message.body();
        if (body == null || !body.isWrapper()) {
            return this;
        }
        Message inner = message.outOfWrapper(json);
        return Envelope.CONNECT.isReadBy(paths, body, inner.body()) ? this : new SourceMessage(inner, event);
    }

    private SourceMessage outOfCloudEvent(List<List<String>> paths, Json json) throws BadRow {
        TopLevelFields body = message.body();
        String id = body == null ? null : body.text("id");
        String source = body == null ? null : body.text("source");
        if (body == null
                || id == null
                || source == null
                || !Stream.of("specversion", "type").allMatch(body::has)) {
            return this;
        }
        Message inner = message.dataOfCloudEvent(body, json);
        TopLevelFields data = inner.body();
        if (Envelope.CLOUD_EVENT.isReadBy(paths, body, data)) {
            return this;
        } else if (data == null && inner.attributes().apply(ChangeEvent.OP_ATTRIBUTE) == null && !paths.isEmpty()) {
            throw new BadRow("the CloudEvent's data is not a JSON object; send one object for each row");
        }
        return new SourceMessage(inner, new Origin.Event(source, id));
    }
}
