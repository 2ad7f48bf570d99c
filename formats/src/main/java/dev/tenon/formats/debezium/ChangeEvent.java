package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.core.table.TableChange;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RawRecord;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change event in any of its forms, or a plain row, taken apart. Its rows are not read yet.
 *
 * @param op Debezium's, or {@link #UNKNOWN_OP}
 */
record ChangeEvent(
        String op,
        SourceBlock source,
        @Nullable RawRecord before,
        @Nullable RawRecord after,
        @Nullable RawRecord schema,
        Function<String, @Nullable String> attributes) {
    /** The op of a row that does not say whether it is new. */
    static final String UNKNOWN_OP = "?";

    /** The attribute that holds the op in Debezium's own CloudEvents. */
    static final String OP_ATTRIBUTE = "iodebeziumop";

    /** The fields or headers by which a flattened event is known. */
    static final List<String> MARKS = Stream.concat(
                    Stream.of("op", "deleted"),
                    Stream.of("table", "ts_ms", "snapshot", "lsn", "pos", "change_lsn", "scn")
                            .flatMap(name -> Stream.of(name, "source_" + name)))
            .map(name -> FeedDecoder.ADDED_PREFIX + name)
            .toList();

    private static final Set<String> TRUE = Set.of("true", "t", "1", "yes", "y");

    /** Takes any form of event apart. {@code readsOp} says that the table has a column named op. */
    static ChangeEvent of(Message message, boolean readsOp, Json json) throws BadRow {
        TopLevelFields body = message.body();
        if (body != null && isEnvelope(body, readsOp)) {
            TopLevelFields source = body.fields("source");
            SourceBlock block = source == null ? SourceBlock.ABSENT : new SourceBlock(source::text, body::text, false);
            return whole(requireNonNull(body.text("op")), block, message);
        }
        String op = message.attributes().apply(OP_ATTRIBUTE);
        if (op != null && (body != null || op.equals("t") || op.equals("m"))) {
            return whole(op, SourceBlock.ofAttributes(message.attributes()), message);
        }
        boolean hasHeaders = isMarked(message.attributes());
        Map<String, String> fields = body == null ? Map.of() : body.texts(FeedDecoder.ADDED_PREFIX);
        Function<String, @Nullable String> added = name -> {
            String text = fields.get(name);
            return text != null || !hasHeaders
                    ? text
                    : header(message.attributes().apply(name), json);
        };
        return flat(added, body == null ? null : body.record(), message.schema(), message.attributes());
    }

    private static ChangeEvent whole(String op, SourceBlock source, Message message) {
        TopLevelFields body = message.body();
        RawRecord before = body == null ? null : body.object("before");
        RawRecord after = body == null ? null : body.object("after");
        return new ChangeEvent(op, source, before, after, message.schema(), message.attributes());
    }

    /** Builds an event from a row (for a delete, the old one) and the fields that ExtractNewRecordState adds. */
    static ChangeEvent flat(
            Function<String, @Nullable String> added,
            @Nullable RawRecord row,
            @Nullable RawRecord schema,
            Function<String, @Nullable String> attributes) {
        if (!isMarked(added)) {
            return new ChangeEvent(UNKNOWN_OP, SourceBlock.ABSENT, null, row, schema, attributes);
        }
        String deleted = Objects.requireNonNullElse(added.apply("__deleted"), "");
        String op = TRUE.contains(deleted.strip().toLowerCase(Locale.ROOT))
                ? "d"
                : Objects.requireNonNullElse(added.apply("__op"), UNKNOWN_OP);
        boolean isDelete = op.equals("d");
        return new ChangeEvent(
                op, SourceBlock.flattened(added), isDelete ? row : null, isDelete ? null : row, schema, attributes);
    }

    private static boolean isMarked(Function<String, @Nullable String> added) {
        for (String name : MARKS) {
            if (added.apply(name) != null) {
                return true;
            }
        }
        return false;
    }

    /** Returns a header's value. Kafka Connect writes it as bare text, or as JSON with the JSON converter. */
    private static @Nullable String header(@Nullable String text, Json json) {
        if (text == null || text.equals("null")) {
            return null;
        }
        String object = text.startsWith("\"") ? "{\"payload\":" + text + "}" : text;
        try {
            return object.startsWith("{")
                    ? new TopLevelFields(JsonRecord.of(object.getBytes(UTF_8)), json).text("payload")
                    : text;
        } catch (BadRow notJson) {
            return text;
        }
    }

    /** Whether the body is a Debezium envelope. A field named op is not enough, since a plain row may have one too. */
    private static boolean isEnvelope(TopLevelFields body, boolean readsOp) {
        String op = body.text("op");
        if (op == null) {
            return false;
        }
        boolean hasRow = body.object("after") != null || body.object("before") != null;
        boolean hasSource = body.object("source") != null;
        if (readsOp) {
            return op.length() == 1 && (hasRow || (hasSource && (op.equals("t") || op.equals("m"))));
        }
        return hasRow || body.isNull("after") || body.isNull("before") || (hasSource && op.length() == 1);
    }

    /** The new row, or else the old one. */
    @Nullable
    RawRecord row() {
        return after != null ? after : before;
    }

    /** Whether this is a row or a tombstone that carries no change metadata. */
    boolean isPlain() {
        return op.equals(UNKNOWN_OP) && !source.isFlattened();
    }

    /** Whether this is a tombstone. A valueless record is a delete if its headers say so, with a time or position. */
    boolean isTombstone() {
        boolean isEmpty = before == null && after == null;
        return isEmpty && (isPlain() || (source.isFlattened() && !(op.equals("d") && source.hasTimeOrPosition())));
    }

    TableChange.Snapshot snapshot() {
        return op.equals(UNKNOWN_OP) && !source.hasTimeOrPosition() ? TableChange.Snapshot.PLAIN : source.snapshot(op);
    }

    /** Whether it brings a row that the database table did not have before. */
    boolean isNewRow() {
        return (op.equals("c") || snapshot().isMarked() || op.equals("r")) && !source.isIncremental();
    }

    /** Whether it is an update of a PostgreSQL table that logs no old rows, and so no unchanged large values. */
    boolean mayOmitValues() {
        return op.equals("u") && before == null && !source.isFlattened() && source.isOfPostgres();
    }
}
