package dev.tenon.tools.init;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import dev.tenon.engine.Input;
import dev.tenon.engine.connector.Sample;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One pass over a sample with the decoder that a run would use: what it accepts, and what it refuses. */
final class TrialDecode {
    private static final int HEAD_ROWS = 20_000;
    private static final long HEAD_CHARS = 16 << 20;

    /** Limits the values that are kept, so that the first rows of a wide sample fit in a small heap. */
    private static final int HEAD_VALUES = 500_000;

    private final Schema schema;
    private final List<@Nullable Object[]> head = new ArrayList<>();
    private final List<DisorderEstimate> times;
    private final DisorderEstimate changeTimes = new DisorderEstimate();
    private final Map<Integer, String> refusedColumns = new TreeMap<>();
    private final Set<Integer> lackingColumns = new TreeSet<>();
    private @Nullable String firstOtherRefusal;
    private long otherRefusals;
    private long rows;
    private long headChars;

    private TrialDecode(Schema schema) {
        this.schema = schema;
        this.times =
                schema.columns().stream().map(column -> new DisorderEstimate()).toList();
    }

    static TrialDecode of(Sample sample, Feed feed) throws IOException {
        TrialDecode trial = new TrialDecode(feed.schema());
        sample.decode(feed, trial::add);
        return trial;
    }

    /** A source that sets no condition on its rows. */
    static Source asSource(Schema schema) {
        return new Source("sample", schema, OptionalInt.empty(), null, null, Durations.LONGEST, null);
    }

    static Table asTable(Schema schema, int key) {
        return new Table("sample", schema, List.of(key), OptionalInt.empty(), Duration.ZERO, null, null);
    }

    /** The row that an input brings, if any. */
    static Optional<@Nullable Object[]> rowOf(Input input) {
        if (input instanceof Input.Change change && change.change() instanceof TableChange.Upsert upsert) {
            return Optional.of(upsert.values());
        }
        return input instanceof Input.StreamRow row ? Optional.of(row.values()) : Optional.empty();
    }

    private void add(Input input) {
        rowOf(input).ifPresent(this::addRow);
        if (input instanceof Input.Unreadable refusal) {
            addRefusal(refusal.reason());
        } else if (input instanceof Input.Change change) {
            timeOf(change.change()).ifPresent(changeTimes::add);
        }
    }

    private static OptionalLong timeOf(TableChange change) {
        if (change instanceof TableChange.Upsert upsert && upsert.snapshot() == TableChange.Snapshot.NO) {
            return upsert.time();
        }
        if (change instanceof TableChange.Heartbeat heartbeat) {
            return OptionalLong.of(heartbeat.timeMicros());
        }
        return change instanceof TableChange.Delete delete ? delete.time() : OptionalLong.empty();
    }

    private void addRow(@Nullable Object[] values) {
        if (rows++ < Math.min(HEAD_ROWS, HEAD_VALUES / values.length) && headChars < HEAD_CHARS) {
            head.add(values);
            for (Object value : values) {
                headChars += Values.size(value);
            }
        }
        for (int position = 0; position < values.length; position++) {
            Type type = schema.columns().get(position).type();
            if (values[position] instanceof Long time && (type == Type.TIMESTAMP || type == Type.DATE)) {
                times.get(position).add(type == Type.DATE ? time * Timestamps.MICROS_PER_DAY : time);
            }
        }
    }

    private void addRefusal(String reason) {
        for (int position = 0; position < schema.columns().size(); position++) {
            Column column = schema.columns().get(position);
            String prefix = "column " + column.name() + ": ";
            if (!column.isOptional() && reason.startsWith(prefix) && reason.endsWith("optional: true}")) {
                lackingColumns.add(position);
                return;
            } else if (column.type() != Type.STRING && reason.startsWith(prefix)) {
                refusedColumns.putIfAbsent(position, reason.substring(prefix.length()));
                return;
            } else if (column.type().isNested()
                    && (reason.startsWith("column " + column.name() + "[")
                            || reason.startsWith("column " + column.name() + "."))) {
                refusedColumns.putIfAbsent(position, reason);
                return;
            }
        }
        if (otherRefusals++ == 0) {
            firstOtherRefusal = reason;
        }
    }

    long rows() {
        return rows;
    }

    List<@Nullable Object[]> head() {
        return head;
    }

    DisorderEstimate times(int position) {
        return times.get(position);
    }

    DisorderEstimate changeTimes() {
        return changeTimes;
    }

    /** Why columns did not hold their values, by position. */
    Map<Integer, String> refusedColumns() {
        return refusedColumns;
    }

    /** Returns the columns that some change events lack, as happens after the database table is altered. */
    Set<Integer> lackingColumns() {
        return lackingColumns;
    }

    /** Returns a remark on the records that no choice of types makes readable, if there are any. */
    Optional<String> unreadable() {
        return Optional.ofNullable(firstOtherRefusal)
                .map(reason -> "%d of the records cannot be read, and will be rejected; the first: %s"
                        .formatted(otherRefusals, reason));
    }
}
