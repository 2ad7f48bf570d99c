package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.RowDecoder;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decodes what arrives at a table: Debezium's events in any of their forms, or plain rows. */
public final class ChangeDecoder implements FeedDecoder {
    private static final Pattern OF_JSON = Pattern.compile("[{}\"]");
    private static final Pattern OF_EVENT =
            Pattern.compile("\"(op|before|after|payload|iodebeziumop)\"\\s*:|\"schema\"\\s*:\\s*\\{|(?<!\\w)(?i:"
                    + String.join("|", ChangeEvent.MARKS) + ")\\b");

    private static final Pattern OF_ROWS = Pattern.compile("\"(before|after)\"\\s*:\\s*\\{");
    private static final String NO_OP =
            "the record has no key, and no op to make it a change; give it an op of r, c, u or d";

    private static final int MAX_RECENT_DELETES = 4096;

    /**
     * A delete that a tombstone may follow.
     *
     * @param table the database table's name
     * @param change null if the delete was not read
     * @param namesRow whether the record's key is the table's key, and no more
     */
    private record RecentDelete(
            @Nullable String table, @Nullable TableChange change, boolean namesRow) {}

    /** By record key. A tombstone by itself tells neither its database table nor any column outside the primary key. */
    private final Map<RawRecord, RecentDelete> deletes = Collections.synchronizedMap(new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<RawRecord, RecentDelete> eldest) {
            return size() > MAX_RECENT_DELETES;
        }
    });

    private final Table table;
    private final RowDecoder decoder;
    private final EventRows rows;
    private final RecordKeys keys;
    private final ChangeBuilder changes;
    private final @Nullable Pattern sourceTable;
    private final boolean readsOp;

    private volatile boolean hasSeenEvent;
    private volatile boolean hasSeenPlainRow;

    public ChangeDecoder(Table table) {
        this.table = table;
        this.decoder = new RowDecoder(table.schema());
        this.rows = new EventRows(table, decoder, Placeholders::match, ConnectSchema::row);
        this.changes = new ChangeBuilder(table, decoder, rows);
        this.keys = changes.keys();
        this.sourceTable = table.sourceTablePattern();
        this.readsOp =
                decoder.columns().stream().anyMatch(column -> column.path().equals(List.of("op")));
    }

    @Override
    public Input decode(Origin origin, RawRecord record, Function<String, @Nullable String> attributes) {
        return decode(origin, null, record, attributes);
    }

    /** Decodes a Kafka record. Its key names the row for a tombstone, and for a delete whose {@code before} does not. */
    public Input decode(
            Origin origin,
            @Nullable RawRecord key,
            @Nullable RawRecord value,
            Function<String, @Nullable String> attributes) {
        RawRecord data = value == null ? JsonRecord.of(new byte[0]) : value;
        ChangeEvent event = null;
        String name = null;
        try {
            RecordKey parsed = keys.parse(key);
            Message message = Message.ofTable(data, keys.attributes(parsed, attributes), decoder.json());
            event = ChangeEvent.of(message, readsOp, decoder.json());
            name = tableOf(event, key, parsed);
            TableChange notice = event.isPlain() && message.body() != null ? notice(message.body()) : null;
            return new Input.Change(table, origin, notice != null ? notice : change(event, name, key, parsed), value);
        } catch (BadRow e) {
            String raw = Json.excerpt((data.size() == 0 && key != null ? key : data).text());
            boolean isChange = event == null ? mayBeChange(origin, raw) : !event.isPlain() || !origin.isInFile();
            return new Input.Unreadable(table, origin, e.reason(), raw).as(isChange, name);
        } catch (ChangeBuilder.KeylessRow e) {
            boolean isBrokenEvent = event != null && event.isPlain() && hasRowInside(event);
            String reason = isBrokenEvent ? NO_OP : String.valueOf(e.getMessage());
            return new Input.Unreadable(table, origin, reason, Json.excerpt(data.text())).as(isBrokenEvent, name);
        }
    }

    @Override
    public RowDecoder rows() {
        return decoder;
    }

    @Override
    public Input row(Origin origin, @Nullable Object[] values, Supplier<String> raw) {
        try {
            TableChange row =
                    changes.upsert(values, ChangeSource.NONE, OptionalLong.empty(), TableChange.Snapshot.PLAIN);
            return changeOf(origin, row, raw);
        } catch (BadRow e) {
            return new Input.Unreadable(table, origin, e.reason(), raw.get());
        }
    }

    @Override
    public Input row(Origin origin, @Nullable Object[] values, Map<String, String> added, Supplier<String> raw) {
        ChangeEvent event = ChangeEvent.flat(added::get, null, null, NO_ATTRIBUTES);
        String name = event.source().table();
        try {
            rows.markUnavailable(values);
            TableChange change = isLeftOut(name)
                    ? new TableChange.Nothing()
                    : switch (event.op()) {
                        case "r", "c", "u", ChangeEvent.UNKNOWN_OP -> changes.put(event, values, null);
                        case "d" -> changes.remove(event, values);
                        default -> withoutRow(event);
                    };
            return changeOf(origin, change, raw);
        } catch (BadRow | ChangeBuilder.KeylessRow e) {
            return new Input.Unreadable(table, origin, String.valueOf(e.getMessage()), raw.get())
                    .as(e instanceof BadRow && !event.isPlain(), name);
        }
    }

    private Input changeOf(Origin origin, TableChange change, Supplier<String> raw) {
        RawRecord text = table.schema().keepsText() ? JsonRecord.of(raw.get().getBytes(UTF_8)) : null;
        return new Input.Change(table, origin, change, text);
    }

    /** Whether unreadable text may have been a change event. A file may also hold plain rows or comments. */
    @Override
    public boolean mayBeChange(Origin origin, String text) {
        return !origin.isInFile()
                || (hasSeenEvent && OF_JSON.matcher(text).find())
                || (!hasSeenPlainRow && OF_EVENT.matcher(text).find());
    }

    /** Whether a supposed plain row has a {@code before} or {@code after} object, and so is a broken change event. */
    private boolean hasRowInside(ChangeEvent event) {
        return event.after() != null
                && OF_ROWS.matcher(new String(event.after().text(), UTF_8)).find();
    }

    /** Recognises a connector's own messages, or returns null. A plain heartbeat must not advance a watermark. */
    private static @Nullable TableChange notice(TopLevelFields body) {
        if (body.has("aggregate_type") && body.has("additional_data")) {
            boolean complete = "Initial Snapshot".equals(body.text("aggregate_type"))
                    && ("COMPLETED".equals(body.text("type")) || "SKIPPED".equals(body.text("type")));
            return complete ? new TableChange.SnapshotComplete() : new TableChange.Nothing();
        }
        boolean heartbeat = body.names().size() == 1 && body.has("ts_ms");
        boolean transaction = body.has("status") && body.has("event_count") && body.has("data_collections");
        boolean schemaChange = body.has("ddl") && body.object("source") != null;
        return heartbeat || transaction || schemaChange ? new TableChange.Nothing() : null;
    }

    private @Nullable String tableOf(ChangeEvent event, @Nullable RawRecord key, @Nullable RecordKey parsed) {
        String name = event.source().table();
        if (name != null || key == null || !event.isTombstone()) {
            return name;
        }
        RecentDelete delete = deletes.get(key);
        return delete != null ? delete.table() : parsed instanceof RecordKey.Fields fields ? fields.table() : null;
    }

    private boolean isLeftOut(@Nullable String name) {
        return sourceTable != null && name != null && !sourceTable.matcher(name).matches();
    }

    private TableChange change(
            ChangeEvent event, @Nullable String name, @Nullable RawRecord key, @Nullable RecordKey parsed)
            throws BadRow, ChangeBuilder.KeylessRow {
        if (event.isTombstone()) {
            return key == null || parsed == null || isLeftOut(name)
                    ? new TableChange.Nothing()
                    : tombstone(event, name, key, parsed);
        }
        hasSeenEvent |= !event.isPlain();
        if (key != null && event.op().equals("d")) {
            deletes.put(key, new RecentDelete(name, null, false));
        } else if (key != null) {
            deletes.remove(key);
        }
        if (isLeftOut(name) && !event.op().equals("m")) {
            return new TableChange.Nothing();
        }
        TableChange change = switch (event.op()) {
            case "r", "c", "u", ChangeEvent.UNKNOWN_OP -> changes.put(event, parsed);
            case "d" -> delete(event, key, parsed);
            default -> withoutRow(event);
        };
        hasSeenPlainRow |= event.isPlain();
        return change;
    }

    private static TableChange withoutRow(ChangeEvent event) throws BadRow {
        ChangeSource source = event.source().read(event.op());
        return switch (event.op()) {
            case "t" -> new TableChange.Truncate(source);
            case "m" ->
                source.logTime().isPresent()
                        ? new TableChange.Heartbeat(source.logTime().getAsLong())
                        : new TableChange.Nothing();
            default -> throw new BadRow("the change's op is unknown; it must be r, c, u, d, t or m");
        };
    }

    private TableChange delete(ChangeEvent event, @Nullable RawRecord key, @Nullable RecordKey parsed) throws BadRow {
        TableChange change = changes.remove(event, parsed);
        if (key != null && parsed != null) {
            boolean namesRow = change instanceof TableChange.Delete delete
                    && keys.observe(parsed, delete.values(), event.attributes()).equals(RecordKeys.Fit.SAME);
            deletes.put(key, new RecentDelete(event.source().table(), change, namesRow));
        }
        return change;
    }

    private TableChange tombstone(ChangeEvent event, @Nullable String name, RawRecord key, RecordKey parsed)
            throws BadRow {
        RecentDelete before = deletes.get(key);
        if (before != null && before.change() != null && !before.namesRow()) {
            // The preceding delete removed the row, and another row may have taken the table's key since.
            return new TableChange.Nothing();
        }
        String millis = event.attributes().apply("timestamp");
        return new TableChange.Tombstone(
                before != null && before.change() instanceof TableChange.Delete delete
                        ? delete.values()
                        : changes.keyed(keys.rowOf(parsed, event.attributes())),
                millis != null && millis.matches("\\d{1,14}")
                        ? OptionalLong.of(Long.parseLong(millis) * 1000)
                        : OptionalLong.empty(),
                new ChangeSource(name, LogPosition.UNKNOWN, OptionalLong.empty(), OptionalLong.empty()));
    }
}
