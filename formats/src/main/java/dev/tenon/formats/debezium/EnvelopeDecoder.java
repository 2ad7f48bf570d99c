package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.operator.Trace;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Source;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.engine.decode.TypedRecord;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decodes a source's plain rows, or rows in an {@link Envelope}. Among change events, only inserts become rows. */
public final class EnvelopeDecoder implements FeedDecoder {
    /** The fields from which a flattened event's op is read. */
    private static final List<String> OP_FIELDS = List.of("__op", "__deleted");

    private static final Map<String, String> CHANGES = Map.of("u", "an update", "d", "a delete", "t", "a truncate");
    private static final Set<String> ENVELOPE_FIELDS = Set.of("op", "payload", "specversion");
    private static final byte[] NO_FIELDS = {'{', '}'};

    private final Source source;
    private final SourceDecoder plain;
    private final Json json;
    private final EventRows rows;
    private final EventRows envelopes;
    private final List<List<String>> paths;

    /** Whether a column has the op of a flattened event, so that the query can tell the changes apart. */
    private final boolean readsAddedOp;

    public EnvelopeDecoder(Source source) {
        this.source = source;
        this.plain = new SourceDecoder(source);
        this.json = plain.rows().json();
        this.rows = new EventRows(source, plain.rows(), Placeholders::match, ConnectSchema::row);
        this.envelopes = new EventRows(source, plain.rows(), Placeholders::match, schema -> schema);
        this.paths = plain.rows().columns().stream()
                .map(ColumnReader::path)
                .filter(path -> !path.isEmpty())
                .toList();
        this.readsAddedOp = plain.rows().columns().stream()
                .map(reader -> reader.column().reads() instanceof Column.Attribute attribute
                        ? attribute.name()
                        : String.join(".", reader.path()))
                .anyMatch(name -> OP_FIELDS.contains(name.toLowerCase(Locale.ROOT)));
    }

    @Override
    public Input decode(Origin origin, RawRecord data, Function<String, @Nullable String> attributes) {
        if (!mayBeEnvelope(data, attributes)) {
            return plain.decode(origin, data, attributes);
        }
        Message message = null;
        Origin own = origin;
        try {
            message = Message.ofSource(data, attributes, paths, json);
            own = message.event() == null ? origin : carrying(origin, message.event());
            return decode(own, message, data);
        } catch (BadRow bad) {
            Trace trace = traceOf(message == null ? attributes : message.attributes());
            return new Input.Unreadable(source, own, bad.reason(), Json.excerpt(data.text()), trace);
        }
    }

    /** Handles a Kafka record with no value, which a source skips or rejects. */
    public Input tombstone(Origin origin) {
        return source.skipsChanges()
                ? new Input.Skipped(source, origin)
                : new Input.Unreadable(
                        source, origin, "the record is a tombstone, which only a table takes: it has no value", "");
    }

    /** A cheap test that saves plain rows from being parsed twice. */
    private static boolean mayBeEnvelope(RawRecord record, Function<String, @Nullable String> attributes) {
        return hasEnvelopeField(record)
                || attributes.apply(ChangeEvent.OP_ATTRIBUTE) != null
                || attributes.apply("__op") != null;
    }

    private static boolean hasEnvelopeField(RawRecord record) {
        if (record instanceof TypedRecord typed) {
            return typed.names().stream()
                    .anyMatch(name -> ENVELOPE_FIELDS.contains(name) || name.startsWith(ADDED_PREFIX));
        }
        String text = new String(record.text(), ISO_8859_1);
        return text.contains("\"op\"")
                || text.contains("\"payload\"")
                || text.contains("\"specversion\"")
                || text.contains("\"" + ADDED_PREFIX);
    }

    private Input decode(Origin origin, Message message, RawRecord record) throws BadRow {
        TopLevelFields body = message.body();
        ChangeEvent event = ChangeEvent.of(message, false, json);
        boolean isFlat = event.isPlain() || event.source().isFlattened();
        if (isFlat && body == null) {
            return paths.isEmpty() ? plain.decode(origin, NO_FIELDS, message.attributes()) : tombstone(origin);
        } else if (isFlat && body != null && (readsAddedOp || !CHANGES.containsKey(event.op()))) {
            return whole(origin, body, message);
        } else if (!isFlat && body != null && Envelope.DEBEZIUM.isReadBy(paths, body, rowOf(event))) {
            return whole(origin, body, message);
        }
        Origin own = ofRow(origin, event);
        RawRecord after = event.after();
        if (CHANGES.containsKey(event.op())) {
            return leavesColumnsAlone(event)
                    ? new Input.Skipped(source, own)
                    : change(own, event.op(), Json.excerpt(record.text()));
        } else if (event.op().equals("m")) {
            return new Input.Skipped(source, own);
        } else if (after == null || !(event.op().equals("c") || event.op().equals("r"))) {
            throw new BadRow("the change has no row to insert; its op must be c or r, and its after an object");
        }
        boolean isEncoded = event.schema() != null || event.source().isOfConnector();
        return isEncoded
                ? decoded(own, rows.after(after, event), message)
                : plain.decode(own, after, message.attributes());
    }

    private @Nullable TopLevelFields rowOf(ChangeEvent event) throws BadRow {
        RawRecord row = event.row();
        return row == null ? null : new TopLevelFields(row, json);
    }

    /** Reads the whole remaining body as the row. */
    private Input whole(Origin origin, TopLevelFields body, Message message) throws BadRow {
        return message.schema() == null
                ? plain.decode(origin, body.record(), message.attributes())
                : decoded(origin, envelopes.whole(body.record(), message.schema(), message.attributes()), message);
    }

    /** Makes an input with no raw text, since an archive would misread a connector's encodings as plain JSON. */
    private Input decoded(Origin origin, @Nullable Object[] values, Message message) throws BadRow {
        int unavailable = Arrays.asList(values).indexOf(TableChange.Unavailable.VALUE);
        if (unavailable >= 0) {
            throw new BadRow("column %s: Debezium has left its value out; give the database table REPLICA IDENTITY FULL"
                    .formatted(source.schema().columns().get(unavailable).name()));
        }
        return new Input.StreamRow(source, origin, values, null, traceOf(message.attributes()));
    }

    private boolean leavesColumnsAlone(ChangeEvent event) {
        if (!event.op().equals("u") || event.before() == null || event.after() == null) {
            return false;
        }
        try {
            @Nullable Object[] before = rows.after(event.before(), event);
            @Nullable Object[] after = rows.after(event.after(), event);
            return IntStream.range(0, after.length)
                    .allMatch(i -> after[i] == TableChange.Unavailable.VALUE || Objects.equals(before[i], after[i]));
        } catch (BadRow cannotCompare) {
            return false;
        }
    }

    private Input change(Origin origin, String op, String raw) {
        String reason = "it is %s, and a source takes only inserts".formatted(CHANGES.get(op));
        return source.skipsChanges()
                ? new Input.Skipped(source, origin)
                : new Input.Unreadable(source, origin, reason, raw).as(true, null);
    }

    /** Adds the row's digest to the event's id, since Debezium gives a whole snapshot or statement one id. */
    private static Origin ofRow(Origin origin, ChangeEvent event) {
        Origin.Event sent = origin instanceof Origin.Offset offset
                ? offset.event()
                : origin instanceof Origin.Event own ? own : null;
        RawRecord row = event.row();
        if (sent == null || row == null || event.attributes().apply(ChangeEvent.OP_ATTRIBUTE) == null) {
            return origin;
        }
        String digest = Long.toHexString(Digests.of(event.op() + new String(row.text(), UTF_8)));
        return carrying(origin, new Origin.Event(sent.source(), sent.id() + "#" + digest));
    }

    private static Origin carrying(Origin origin, Origin.Event event) {
        return origin instanceof Origin.Offset offset
                ? new Origin.Offset(offset.split(), offset.offset(), event)
                : event;
    }

    private static @Nullable Trace traceOf(Function<String, @Nullable String> attributes) {
        return Trace.parse(attributes.apply(Trace.NAME));
    }

    @Override
    public RowDecoder rows() {
        return plain.rows();
    }

    @Override
    public Input row(Origin origin, @Nullable Object[] values, Supplier<String> raw) {
        return plain.row(origin, values, raw);
    }

    @Override
    public Input row(Origin origin, @Nullable Object[] values, Map<String, String> added, Supplier<String> raw) {
        String op = ChangeEvent.flat(added::get, null, null, NO_ATTRIBUTES).op();
        return CHANGES.containsKey(op) && !readsAddedOp ? change(origin, op, raw.get()) : row(origin, values, raw);
    }
}
