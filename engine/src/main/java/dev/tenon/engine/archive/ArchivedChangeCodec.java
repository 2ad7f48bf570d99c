package dev.tenon.engine.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.engine.encode.OutputJson;
import dev.tenon.engine.encode.OutputRow;
import java.util.Arrays;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Encodes a table's change for the archive as its row, its time, and a JSON object for the rest. */
final class ArchivedChangeCodec {
    private static final Map<TableChange.Snapshot, String> UPSERTS = Map.of(
            TableChange.Snapshot.NO, "upsert",
            TableChange.Snapshot.PLAIN, "row",
            TableChange.Snapshot.LOADED, "loaded",
            TableChange.Snapshot.UNMARKED, "read",
            TableChange.Snapshot.FIRST_ROW, "first",
            TableChange.Snapshot.ROW, "snapshot",
            TableChange.Snapshot.LAST_ROW, "last");

    record Written(String change, @Nullable String row, OptionalLong time) {}

    /** Reads a row. A partial one lacks the values that the change leaves as they were. */
    interface Rows {
        @Nullable
        Object[] read(String row, boolean partial) throws BadRow;
    }

    private ArchivedChangeCodec() {}

    /**
     * Encodes a change.
     *
     * @param loadMicros when the table's latest load began, which orders the records of different loads
     */
    static Written write(TableChange change, long loadMicros, Function<@Nullable Object[], String> rows) {
        OptionalLong load = Times.known(loadMicros);
        if (change instanceof TableChange.Upsert upsert) {
            return written(upsert(upsert, load), rows.apply(upsert.values()), upsert.time());
        } else if (change instanceof TableChange.Move move) {
            TypedRecord fields = upsert(move.to(), load)
                    .add(
                            "before",
                            new TypedRecord.EmbeddedJson(rows.apply(move.from().values())));
            return written(
                    add(fields, "beforeMicros", move.from().time()),
                    rows.apply(move.to().values()),
                    move.to().time());
        } else if (change instanceof TableChange.Delete delete) {
            return written(addSource(op("delete", load), change), rows.apply(delete.values()), delete.time());
        } else if (change instanceof TableChange.Tombstone tombstone) {
            return written(addSource(op("tombstone", load), change), rows.apply(tombstone.values()), tombstone.time());
        } else if (change instanceof TableChange.Truncate) {
            return written(
                    addSource(op("truncate", load), change),
                    null,
                    change.source().logTime());
        } else if (change instanceof TableChange.Heartbeat heartbeat) {
            return written(op("heartbeat", load), null, OptionalLong.of(heartbeat.timeMicros()));
        } else if (change instanceof TableChange.LoadBegins begins) {
            TypedRecord fields = op("begin", load).add("id", begins.id());
            return written(begins.replacesPast() ? fields.add("replacesPast", true) : fields, null, begins.time());
        } else if (change instanceof TableChange.LoadEnds ends) {
            return written(op("end", load).add("id", ends.id()), null, OptionalLong.empty());
        }
        return written(
                op(change instanceof TableChange.SnapshotComplete ? "complete" : "none", load),
                null,
                OptionalLong.empty());
    }

    private static Written written(TypedRecord change, @Nullable String row, OptionalLong time) {
        return new Written(new String(change.text(), UTF_8), row, time);
    }

    /** Decodes a change. One that has no time took effect when it arrived. */
    static TableChange read(ArchiveRecord record, Rows rows) throws BadRow {
        OutputRow change = fields(record);
        OptionalLong time = record.timeMicros();
        OptionalLong effective = OptionalLong.of(time.orElse(record.arrivedMicros()));
        String row = String.valueOf(record.row());
        String op = ArchiveCodec.required(change, "op");
        if (change.text("position") != null) {
            return LegacyChangeCodec.read(record, change, rows);
        }
        for (Map.Entry<TableChange.Snapshot, String> upsert : UPSERTS.entrySet()) {
            if (upsert.getValue().equals(op)) {
                boolean isChange =
                        upsert.getKey() == TableChange.Snapshot.NO || upsert.getKey() == TableChange.Snapshot.PLAIN;
                return withBefore(
                        new TableChange.Upsert(
                                rows.read(row, change.text("partial") != null),
                                isChange ? effective : time,
                                source(change),
                                upsert.getKey()),
                        change,
                        rows);
            }
        }
        return switch (op) {
            case "delete" -> new TableChange.Delete(rows.read(row, true), effective, source(change));
            case "tombstone" -> new TableChange.Tombstone(rows.read(row, true), effective, source(change));
            case "truncate" -> new TableChange.Truncate(source(change));
            case "heartbeat" -> new TableChange.Heartbeat(effective.getAsLong());
            case "begin" ->
                new TableChange.LoadBegins(
                        Long.parseLong(ArchiveCodec.required(change, "id")),
                        effective,
                        change.text("replacesPast") != null);
            case "end" -> new TableChange.LoadEnds(Long.parseLong(ArchiveCodec.required(change, "id")));
            case "complete" -> new TableChange.SnapshotComplete();
            case "ready" -> TableChange.LoadEnds.ANY;
            default -> new TableChange.Nothing();
        };
    }

    static OutputRow fields(ArchiveRecord record) {
        return new OutputJson(requireNonNull(record.change()).getBytes(UTF_8)).row();
    }

    static TableChange withBefore(TableChange.Upsert upsert, OutputRow change, Rows rows) throws BadRow {
        String before = change.text("before");
        return before == null
                ? upsert
                : new TableChange.Move(
                        new TableChange.Delete(
                                rows.read(before, true), number(change, "beforeMicros"), upsert.source()),
                        upsert);
    }

    private static TypedRecord upsert(TableChange.Upsert upsert, OptionalLong load) {
        TypedRecord fields = addSource(new TypedRecord().add("op", UPSERTS.get(upsert.snapshot())), upsert);
        if (Arrays.asList(upsert.values()).contains(TableChange.Unavailable.VALUE)) {
            fields.add("partial", true);
        }
        return add(fields, "load", load);
    }

    private static TypedRecord op(String op, OptionalLong load) {
        return add(new TypedRecord().add("op", op), "load", load);
    }

    private static TypedRecord addSource(TypedRecord fields, TableChange change) {
        ChangeSource source = change.source();
        LogPosition at = source.position();
        if (at.isKnown()) {
            fields.add("log", at.file() + ":" + at.offset() + ":" + at.row());
        }
        if (at.server() != 0) {
            fields.add("server", at.server());
        }
        if (source.table() != null) {
            fields.add("table", source.table());
        }
        add(fields, "logMicros", source.logTime());
        return add(fields, "readMicros", source.readTime());
    }

    private static ChangeSource source(OutputRow change) {
        String log = change.text("log");
        return new ChangeSource(
                change.text("table"),
                log == null
                        ? LogPosition.UNKNOWN
                        : position(number(change, "server").orElse(0), log),
                number(change, "logMicros"),
                number(change, "readMicros"));
    }

    static LogPosition position(long server, String text) {
        long[] parts = Stream.of(text.split(":", -1)).mapToLong(Long::parseLong).toArray();
        if (parts.length != 3) {
            throw new IllegalArgumentException("not a position");
        }
        return new LogPosition(server, parts[0], parts[1], parts[2]);
    }

    private static TypedRecord add(TypedRecord fields, String name, OptionalLong value) {
        return value.isPresent() ? fields.add(name, value.getAsLong()) : fields;
    }

    static OptionalLong number(OutputRow change, String name) {
        String text = change.text(name);
        return text == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(text));
    }
}
