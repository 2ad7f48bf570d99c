package dev.tenon.engine.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.join.table.LogPosition;
import dev.tenon.join.table.TableChange;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How an archive has a table's change: its row and its time, and an object for the rest. */
final class ChangeForm {

    record Written(String change, @Nullable String row, OptionalLong time) {}

    /** Reads a row. A partial one lacks the values that the change leaves as they were. */
    interface Rows {
        @Nullable
        Object[] read(String row, boolean partial) throws BadRow;
    }

    private ChangeForm() {}

    static Written write(TableChange change, Function<@Nullable Object[], String> rows) {
        if (change instanceof TableChange.Upsert upsert) {
            return upsert(upsert, "", rows);
        } else if (change instanceof TableChange.Move move) {
            TableChange.Delete from = move.from();
            String time =
                    from.time().isPresent() ? ",\"beforeMicros\":" + from.time().getAsLong() : "";
            return upsert(
                    move.to(),
                    ",\"before\":" + rows.apply(from.values()) + time + position("beforePosition", from.position()),
                    rows);
        } else if (change instanceof TableChange.Delete delete) {
            return new Written(
                    op("delete", position("position", delete.position())), rows.apply(delete.values()), delete.time());
        } else if (change instanceof TableChange.Truncate truncate) {
            return new Written(op("truncate", position("position", truncate.position())), null, truncate.time());
        } else if (change instanceof TableChange.Heartbeat heartbeat) {
            return new Written(op("heartbeat", ""), null, OptionalLong.of(heartbeat.timeMicros()));
        }
        return new Written(
                op(change instanceof TableChange.SnapshotComplete ? "ready" : "none", ""), null, OptionalLong.empty());
    }

    /** A change that has no time took effect when it arrived. */
    static TableChange read(Archived record, Rows rows) throws BadRow {
        JsonFields change = JsonFields.of(requireNonNull(record.change()).getBytes(UTF_8));
        OptionalLong time = record.timeMicros();
        OptionalLong effective = OptionalLong.of(time.orElse(record.arrivedMicros()));
        String row = String.valueOf(record.row());
        String op = change.required("op");
        Origin.Offset offset = record.offset();
        boolean isOfPartition = offset != null && !offset.lane().judgesOwnLateness();
        return switch (op) {
            case "upsert", "snapshot", "last" -> {
                TableChange.Upsert upsert = new TableChange.Upsert(
                        rows.read(row, change.text("partial") != null),
                        op.equals("upsert") ? effective : time,
                        position(change.required("position")),
                        op.equals("upsert")
                                ? TableChange.Snapshot.NO
                                : op.equals("last") ? TableChange.Snapshot.LAST_ROW : TableChange.Snapshot.ROW);
                yield change.text("before") == null ? upsert : new TableChange.Move(before(change, rows), upsert);
            }
            case "delete" ->
                new TableChange.Delete(
                        rows.read(row, true), isOfPartition ? time : effective, position(change.required("position")));
            case "truncate" -> new TableChange.Truncate(time, position(change.required("position")));
            case "heartbeat" -> new TableChange.Heartbeat(effective.getAsLong());
            case "ready" -> new TableChange.SnapshotComplete();
            default -> new TableChange.Nothing();
        };
    }

    private static TableChange.Delete before(JsonFields change, Rows rows) throws BadRow {
        String micros = change.text("beforeMicros");
        return new TableChange.Delete(
                rows.read(change.required("before"), true),
                micros == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(micros)),
                position(change.required("beforePosition")));
    }

    private static Written upsert(TableChange.Upsert upsert, String more, Function<@Nullable Object[], String> rows) {
        String op = switch (upsert.snapshot()) {
            case NO -> "upsert";
            case ROW -> "snapshot";
            case LAST_ROW -> "last";
        };
        String partial =
                Arrays.asList(upsert.values()).contains(TableChange.Unavailable.VALUE) ? ",\"partial\":true" : "";
        return new Written(
                op(op, position("position", upsert.position()) + partial + more),
                rows.apply(upsert.values()),
                upsert.time());
    }

    private static String op(String op, String more) {
        return "{\"op\":\"" + op + "\"" + more + "}";
    }

    private static String position(String name, LogPosition at) {
        return ",\"" + name + "\":\"" + at.file() + ":" + at.offset() + ":" + at.row() + "\"";
    }

    private static LogPosition position(String text) {
        long[] parts = Stream.of(text.split(":", -1)).mapToLong(Long::parseLong).toArray();
        if (parts.length != 3) {
            throw new IllegalArgumentException("not a position");
        }
        return new LogPosition(parts[0], parts[1], parts[2]);
    }
}
