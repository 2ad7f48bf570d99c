package dev.tenon.functions.serve;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.tenon.engine.Status;
import dev.tenon.join.value.Timestamps;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;

/** A pipeline's status, as {@code GET /pipelines} gives it. */
final class StatusJson {
    private static final JsonFactory JSON = new JsonFactory();

    private interface Content {
        void writeTo(JsonGenerator json) throws IOException;
    }

    private StatusJson() {}

    static byte[] of(Status status) {
        return document(json -> write(status, json));
    }

    static byte[] of(List<Status> statuses) {
        return document(json -> {
            json.writeStartArray();
            for (Status status : statuses) {
                write(status, json);
            }
            json.writeEndArray();
        });
    }

    private static byte[] document(Content content) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            content.writeTo(json);
            json.writeRaw('\n');
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static void write(Status status, JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeStringField("name", status.name());
        writeWatermark(status.watermarkMicros(), json);
        json.writeStringField("waitingFor", status.waitingFor());
        json.writeStringField("stopped", status.stopped());
        writeState(status, json);
        json.writeNumberField("results", status.results());
        json.writeNumberField("unmatched", status.unmatched());
        json.writeNumberField("expressionFailures", status.expressionFailures());
        json.writeNumberField("beforeSnapshot", status.beforeSnapshot());
        json.writeObjectFieldStart("outbox");
        json.writeNumberField("pages", status.outboxPages());
        json.writeNumberField("bytes", status.outboxBytes());
        json.writeNumberField("setAside", status.setAside());
        json.writeEndObject();
        writeFeeds("sources", status.sources(), status.slotLags(), json);
        writeFeeds("tables", status.tables(), status.slotLags(), json);
        json.writeEndObject();
    }

    private static void writeState(Status status, JsonGenerator json) throws IOException {
        json.writeObjectFieldStart("state");
        json.writeNumberField("rows", status.stateRows());
        json.writeNumberField("bytes", status.stateBytes());
        json.writeArrayFieldStart("kept");
        for (Status.Kept kept : status.kept()) {
            json.writeStartObject();
            json.writeNumberField("join", kept.join() + 1);
            json.writeStringField("side", kept.side().name().toLowerCase(Locale.ROOT));
            json.writeNumberField("rows", kept.rows());
            json.writeNumberField("bytes", kept.bytes());
            json.writeEndObject();
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    private static void writeFeeds(
            String field,
            Map<String, Status.FeedStatus> feeds,
            Map<String, Status.SlotLag> slotLags,
            JsonGenerator json)
            throws IOException {
        json.writeObjectFieldStart(field);
        for (Map.Entry<String, Status.FeedStatus> entry : feeds.entrySet()) {
            Status.FeedStatus feed = entry.getValue();
            json.writeObjectFieldStart(entry.getKey());
            json.writeNumberField("received", feed.received());
            json.writeNumberField("accepted", feed.accepted());
            json.writeNumberField("duplicate", feed.duplicate());
            json.writeNumberField("late", feed.late());
            json.writeNumberField("rejected", feed.rejected());
            writeWatermark(feed.watermarkMicros(), json);
            json.writeBooleanField("ready", feed.ready());
            json.writeBooleanField("ended", feed.ended());
            Status.SlotLag lag = slotLags.get(entry.getKey());
            if (lag != null) {
                json.writeNumberField("slotLagBytes", lag.bytes());
                json.writeStringField("slotLagMeasuredAt", Timestamps.print(lag.measuredAtMicros()));
            }
            json.writeEndObject();
        }
        json.writeEndObject();
    }

    private static void writeWatermark(OptionalLong micros, JsonGenerator json) throws IOException {
        // Once every feed has ended, the watermark lies beyond all times.
        json.writeStringField(
                "watermark",
                micros.isPresent()
                        ? Timestamps.print(
                                Math.max(Timestamps.MIN_MICROS, Math.min(Timestamps.MAX_MICROS, micros.getAsLong())))
                        : null);
    }
}
