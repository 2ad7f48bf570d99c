package dev.tenon.engine.archive;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.encode.OutputJson;
import dev.tenon.engine.encode.OutputRow;
import dev.tenon.state.Refusal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The stored form of an archive's record: one JSON object, without the fields that it has no value for. */
public final class ArchiveCodec {
    /** The record's fields as columns, for a sink that needs a schema. */
    public static final List<Column> COLUMNS = List.of(
            Column.of("format", Type.LONG),
            Column.of("source", Type.STRING),
            Column.of("id", Type.STRING),
            Column.of("sender", Type.STRING),
            Column.of("file", Type.STRING),
            Column.of("partition", Type.STRING),
            Column.of("offset", Type.LONG),
            Column.of("arrived", Type.TIMESTAMP),
            Column.of("verdict", Type.STRING),
            Column.of("time", Type.TIMESTAMP),
            Column.of("watermark", Type.TIMESTAMP),
            Column.of("reason", Type.STRING),
            Column.of("row", Type.JSON),
            Column.of("change", Type.JSON),
            Column.of("raw", Type.STRING));

    private static final String FORMAT = "1";

    private ArchiveCodec() {}

    public static byte[] encode(ArchiveRecord record) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(512);
        try (JsonGenerator out = JsonValues.UNLIMITED.createGenerator(bytes)) {
            out.writeStartObject();
            json(out, "format", FORMAT);
            text(out, "source", record.source());
            text(out, "id", record.origin().id());
            Origin.Event event = record.event();
            text(out, "sender", event == null ? null : event.source());
            Origin.Offset offset = record.offset();
            if (offset != null) {
                text(
                        out,
                        offset.split().judgesOwnLateness() ? "file" : "partition",
                        offset.split().name());
                out.writeNumberField("offset", offset.offset());
            }
            time(out, "arrived", OptionalLong.of(record.arrivedMicros()));
            text(out, "verdict", record.verdict().name().toLowerCase(Locale.ROOT));
            time(out, "time", record.timeMicros());
            time(out, "watermark", record.watermarkMicros());
            text(out, "reason", record.reason());
            json(out, "row", record.row());
            json(out, "change", record.change());
            text(out, "raw", record.raw());
            out.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Decodes a record. Returns empty for damaged input, such as a line that a crash cut short. */
    public static Optional<ArchiveRecord> decode(byte[] json) {
        try {
            OutputRow fields = new OutputJson(json).row();
            if (!required(fields, "format").equals(FORMAT)) {
                throw new Refusal(Refusal.Reason.STOPPED, "the archive was written by a later Tenon; run that version");
            }
            return Optional.of(new ArchiveRecord(
                    required(fields, "source"),
                    origin(fields),
                    time(fields.text("arrived")).orElseThrow(IllegalArgumentException::new),
                    ArchiveRecord.Verdict.valueOf(required(fields, "verdict").toUpperCase(Locale.ROOT)),
                    time(fields.text("time")),
                    time(fields.text("watermark")),
                    fields.text("reason"),
                    fields.text("row"),
                    fields.text("change"),
                    fields.text("raw")));
        } catch (IllegalArgumentException damaged) {
            return Optional.empty();
        }
    }

    private static Origin origin(OutputRow fields) {
        if (fields.text("offset") == null) {
            return new Origin.Event(required(fields, "sender"), required(fields, "id"));
        }
        boolean isFile = fields.text("file") != null;
        String sender = fields.text("sender");
        return new Origin.Offset(
                new Split(required(fields, isFile ? "file" : "partition"), isFile),
                Long.parseLong(required(fields, "offset")),
                sender == null ? null : new Origin.Event(sender, required(fields, "id")));
    }

    static String required(OutputRow fields, String name) {
        String text = fields.text(name);
        if (text == null) {
            throw new IllegalArgumentException("no " + name);
        }
        return text;
    }

    private static OptionalLong time(@Nullable String text) {
        Long micros = text == null ? null : Timestamps.parse(text, ZoneOffset.UTC);
        return micros == null ? OptionalLong.empty() : OptionalLong.of(micros);
    }

    private static void time(JsonGenerator out, String name, OptionalLong micros) throws IOException {
        if (micros.isPresent() && Timestamps.inRange(micros.getAsLong())) {
            out.writeStringField(name, Timestamps.print(micros.getAsLong()));
        }
    }

    private static void text(JsonGenerator out, String name, @Nullable String text) throws IOException {
        if (text != null) {
            out.writeStringField(name, text);
        }
    }

    private static void json(JsonGenerator out, String name, @Nullable String json) throws IOException {
        if (json != null) {
            out.writeFieldName(name);
            out.writeRawValue(json);
        }
    }
}
