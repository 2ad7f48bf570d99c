package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.Limits;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.join.spec.Table;
import dev.tenon.join.table.LogPosition;
import dev.tenon.join.table.TableChange;
import dev.tenon.join.value.Timestamps;
import dev.tenon.join.value.Type;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Decodes what arrives at a table: Debezium's events in any of their JSON forms, or plain rows. */
public final class ChangeDecoder implements FeedDecoder {
    private final Table table;
    private final RowDecoder decoder;
    private final TableRows rows;
    private final TableFilter filter;
    private final boolean readsOp;

    public ChangeDecoder(Table table) {
        this(table, Limits.fromEnvironment());
    }

    public ChangeDecoder(Table table, Limits limits) {
        this.table = table;
        this.decoder = new RowDecoder(table.schema(), limits);
        this.rows = new TableRows(table, decoder);
        this.filter = new TableFilter(table);
        this.readsOp =
                decoder.columns().stream().anyMatch(column -> column.path().equals(List.of("op")));
    }

    @Override
    public Input decode(Origin origin, byte[] data, Function<String, @Nullable String> attributes) {
        return decode(origin, null, data, attributes);
    }

    /** Decodes a Kafka record. Its key names the row for a tombstone, and for a delete whose {@code before} does not. */
    public Input decode(
            Origin origin,
            byte @Nullable [] key,
            byte @Nullable [] value,
            Function<String, @Nullable String> attributes) {
        byte[] data = value == null ? new byte[0] : value;
        byte[] usableKey = key == null || Members.Span.of(key).isVoid() ? null : key;
        try {
            return new Input.Change(
                    table, origin, change(Message.unwrap(data, attributes, decoder.json()), usableKey, origin), value);
        } catch (BadRow e) {
            return new Input.Unreadable(
                    table, origin, e.reason(), Json.excerpt(data.length == 0 && key != null ? key : data));
        }
    }

    @Override
    public RowDecoder rows() {
        return decoder;
    }

    @Override
    public Input row(Origin origin, @Nullable Object[] values, Supplier<String> raw) {
        try {
            return new Input.Change(
                    table,
                    origin,
                    plainRow(values, origin),
                    table.schema().keepsText() ? raw.get().getBytes(UTF_8) : null);
        } catch (BadRow e) {
            return new Input.Unreadable(table, origin, e.reason(), raw.get());
        }
    }

    private TableChange change(Message message, byte @Nullable [] key, Origin origin) throws BadRow {
        Members body = message.body();
        String op = message.attributes().apply("iodebeziumop");
        if (body != null && isEnvelope(body)) {
            Members.Span source = body.object("source");
            SourceBlock block =
                    source == null ? SourceBlock.ABSENT : new SourceBlock(Members.of(source, decoder.json())::text);
            return event(requireNonNull(body.text("op")), block, message, key);
        }
        if (op != null && (body != null || op.equals("t") || op.equals("m"))) {
            return event(op, SourceBlock.ofAttributes(message.attributes()), message, key);
        }
        if (body == null) {
            return key == null
                    ? new TableChange.Nothing()
                    : new TableChange.Delete(
                            keyed(rows.ofKey(key, message.attributes())), OptionalLong.empty(), LogPosition.UNKNOWN);
        }
        Optional<TableChange> notice = notice(body);
        if (notice.isPresent()) {
            return notice.get();
        }
        if ("true".equals(body.text("__deleted"))) { // as Debezium's flattening of events marks a delete
            return delete(
                    rows.deleted(body.span(), message.schema(), message.attributes()),
                    OptionalLong.empty(),
                    position(origin));
        }
        return plainRow(rows.whole(body.span(), message.schema(), message.attributes()), origin);
    }

    /** A plain row may have a field named op too. */
    private boolean isEnvelope(Members body) {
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

    /** What a connector says about itself. Its plain heartbeat has its own clock, which must not move a watermark. */
    private static Optional<TableChange> notice(Members body) {
        if (body.has("aggregate_type") && body.has("additional_data")) {
            boolean complete = "Initial Snapshot".equals(body.text("aggregate_type"))
                    && ("COMPLETED".equals(body.text("type")) || "SKIPPED".equals(body.text("type")));
            return Optional.of(complete ? new TableChange.SnapshotComplete() : new TableChange.Nothing());
        }
        boolean heartbeat = body.names().size() == 1 && body.has("ts_ms");
        boolean transaction = body.has("status") && body.has("event_count") && body.has("data_collections");
        boolean schemaChange = body.has("ddl") && body.object("source") != null;
        return heartbeat || transaction || schemaChange ? Optional.of(new TableChange.Nothing()) : Optional.empty();
    }

    private TableChange event(String op, SourceBlock source, Message message, byte @Nullable [] key) throws BadRow {
        if (!op.equals("m") && !filter.takes(source)) {
            return new TableChange.Nothing();
        }
        OptionalLong time = source.timeMicros();
        return switch (op) {
            case "r", "c", "u" -> upsert(after(message), time, source.position(), source.snapshot(op));
            case "d" -> delete(deleted(message, key), time, source.position());
            case "t" -> new TableChange.Truncate(time, source.position());
            case "m" -> time.isPresent() ? new TableChange.Heartbeat(time.getAsLong()) : new TableChange.Nothing();
            default -> throw new BadRow("the change's op is unknown; it must be r, c, u, d, t or m");
        };
    }

    private @Nullable Object[] after(Message message) throws BadRow {
        Members.Span after = message.body() == null ? null : message.body().object("after");
        if (after == null) {
            throw new BadRow("the change has no row; give the new values as an object in \"after\"");
        }
        return rows.whole(after, message.schema(), message.attributes());
    }

    private @Nullable Object[] deleted(Message message, byte @Nullable [] key) throws BadRow {
        Members.Span before = message.body() == null ? null : message.body().object("before");
        if (before != null) {
            @Nullable Object[] values = rows.deleted(before, message.schema(), message.attributes());
            if (missingKeyColumn(values).isEmpty()) {
                return values;
            }
        }
        if (key == null) {
            throw new BadRow("the delete does not name its row: \"before\" lacks the table's key;"
                    + " in PostgreSQL, give the table a primary key or REPLICA IDENTITY FULL");
        }
        return rows.ofKey(key, message.attributes());
    }

    private TableChange plainRow(@Nullable Object[] values, Origin origin) throws BadRow {
        return upsert(values, OptionalLong.empty(), position(origin), TableChange.Snapshot.ROW);
    }

    private static LogPosition position(Origin origin) {
        return origin instanceof Origin.Offset record ? new LogPosition(0, record.offset(), 0) : LogPosition.UNKNOWN;
    }

    TableChange.Upsert upsert(
            @Nullable Object[] values, OptionalLong logTime, LogPosition position, TableChange.Snapshot snapshot)
            throws BadRow {
        OptionalLong time = table.time().isPresent() ? ownTime(values) : logTime;
        if (table.time().isPresent() && time.isEmpty()) {
            throw new BadRow("column %s: it is NULL, but it is the table's time; give every row a time"
                    .formatted(name(table.time().getAsInt())));
        }
        return new TableChange.Upsert(keyed(values), time, position, snapshot);
    }

    /** A deleted row's time column tells when its last version began, so the log's time counts where it is later. */
    TableChange.Delete delete(@Nullable Object[] values, OptionalLong logTime, LogPosition position) throws BadRow {
        OptionalLong time =
                LongStream.concat(logTime.stream(), ownTime(values).stream()).max();
        return new TableChange.Delete(keyed(values), time, position);
    }

    private OptionalLong ownTime(@Nullable Object[] values) {
        if (table.time().isEmpty() || !(values[table.time().getAsInt()] instanceof Long time)) {
            return OptionalLong.empty();
        }
        boolean isDate = table.schema().columns().get(table.time().getAsInt()).type() == Type.DATE;
        return OptionalLong.of(isDate ? time * Timestamps.MICROS_PER_DAY : time);
    }

    private @Nullable Object[] keyed(@Nullable Object[] values) throws BadRow {
        OptionalInt missing = missingKeyColumn(values);
        if (missing.isPresent()) {
            throw new BadRow(
                    "column %s: it has no value, but it is part of the table's key; give every row a key, or correct the table's key"
                            .formatted(name(missing.getAsInt())));
        }
        return values;
    }

    private OptionalInt missingKeyColumn(@Nullable Object[] values) {
        for (int position : table.key()) {
            if (values[position] == null || values[position] == TableChange.Unavailable.VALUE) {
                return OptionalInt.of(position);
            }
        }
        return OptionalInt.empty();
    }

    private String name(int position) {
        return table.schema().columns().get(position).name();
    }
}
