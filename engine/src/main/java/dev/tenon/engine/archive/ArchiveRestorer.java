package dev.tenon.engine.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.ValueEncoding;
import dev.tenon.engine.encode.OutputJson;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns one feed's archived records back into inputs, under the feed's present columns. A source's JSON is read anew,
 * so an added or corrected column gets its values. All else, and what came from an attribute, is taken from the
 * archived row.
 */
public final class ArchiveRestorer {
    private final Feed feed;
    private final List<Column> columns;
    private final RowDecoder declared;
    private final RowDecoder plain;
    private final Set<String> missing = new TreeSet<>();

    public ArchiveRestorer(Feed feed) {
        this.feed = feed;
        this.columns = feed.schema().columns();
        this.declared = new RowDecoder(feed.schema());
        this.plain = new RowDecoder(Schema.of(columns.stream()
                .map(column -> Column.of(column.name(), column.type()))
                .toList()));
    }

    /** The columns that some record so far had no value for, as they were declared after it was archived. */
    public Set<String> missingColumns() {
        return missing;
    }

    /** A row, a change, or {@link Input.Unreadable}. */
    public Input restore(ArchiveRecord record, Origin origin) {
        String raw = record.raw();
        try {
            if (feed instanceof Table table && record.change() != null) {
                return new Input.Change(table, origin, ArchivedChangeCodec.read(record, this::tableRow));
            } else if (feed instanceof Source source && (record.row() != null || (isJson(raw) && !readsAttributes()))) {
                JsonRecord text = raw == null ? null : JsonRecord.of(raw.getBytes(UTF_8));
                return new Input.StreamRow(source, origin, sourceRow(record.row(), raw), text);
            }
            // It was rejected before, so any risk in that has been accepted.
            return unreadable(record, origin, String.valueOf(record.reason())).as(false, null);
        } catch (BadRow bad) {
            return unreadable(record, origin, bad.reason());
        } catch (IllegalArgumentException damaged) {
            return unreadable(record, origin, "its record in the archive is damaged");
        }
    }

    private boolean readsAttributes() {
        return columns.stream().anyMatch(column -> column.reads() instanceof Column.Attribute);
    }

    private Input.Unreadable unreadable(ArchiveRecord record, Origin origin, String reason) {
        return new Input.Unreadable(feed, origin, reason, Objects.requireNonNullElse(record.raw(), ""))
                .as(feed instanceof Table, null);
    }

    /** A database's JSON has values in Debezium's encodings, which only its schema explains. */
    private boolean isJson(@Nullable String raw) {
        if (raw == null
                || feed.comesFrom(SourceKind.DATABASE)
                || !raw.stripLeading().startsWith("{")) {
            return false;
        }
        try {
            return !new OutputJson(raw.getBytes(UTF_8)).row().schema().names().isEmpty();
        } catch (IllegalArgumentException notJson) {
            return false;
        }
    }

    private @Nullable Object[] sourceRow(@Nullable String row, @Nullable String raw) throws BadRow {
        boolean readsAnew = isJson(raw);
        IntPredicate fromRow = position -> columns.get(position).reads() instanceof Column.Attribute
                || (!readsAnew && columns.get(position).reads() instanceof Column.Field);
        @Nullable Object[] values = readsAnew ? readAnew(requireNonNull(raw), row != null) : new Object[columns.size()];
        if (row != null && IntStream.range(0, values.length).anyMatch(fromRow)) {
            @Nullable Object[] archived = read(plain, row, fromRow);
            absent(row, archived)
                    .filter(fromRow)
                    .forEach(position -> missing.add(columns.get(position).name()));
            IntStream.range(0, values.length)
                    .filter(fromRow)
                    .forEach(position -> values[position] = archived[position]);
        }
        declared.compute(values);
        return values;
    }

    /** A record that was accepted may have had its columns from attributes, which only its archived row holds. */
    private @Nullable Object[] readAnew(String raw, boolean wasAccepted) throws BadRow {
        return wasAccepted
                ? read(declared, raw, RowDecoder.ALL_COLUMNS)
                : declared.decode(JsonRecord.of(raw.getBytes(UTF_8)), FeedDecoder.NO_ATTRIBUTES);
    }

    private @Nullable Object[] tableRow(String row, boolean partial) throws BadRow {
        @Nullable Object[] values = read(plain, row, RowDecoder.ALL_COLUMNS);
        for (int position : absent(row, values).toArray()) {
            if (partial) {
                values[position] = TableChange.Unavailable.VALUE;
            } else {
                missing.add(columns.get(position).name());
            }
        }
        for (int position : ((Table) feed).key()) {
            if (values[position] == null || values[position] == TableChange.Unavailable.VALUE) {
                throw new BadRow("its record in the archive lacks the key "
                        + columns.get(position).name());
            }
        }
        return values;
    }

    /** The columns that a row does not name, as against those that it has as NULL. */
    private IntStream absent(String row, @Nullable Object[] values) {
        if (!Arrays.asList(values).contains(null)) {
            return IntStream.empty();
        }
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(new OutputJson(row.getBytes(UTF_8)).row().schema().names());
        return IntStream.range(0, values.length)
                .filter(position -> !names.contains(columns.get(position).name()));
    }

    private static @Nullable Object[] read(RowDecoder decoder, String json, IntPredicate needed) throws BadRow {
        return decoder.read(
                JsonRecord.of(json.getBytes(UTF_8)), FeedDecoder.NO_ATTRIBUTES, ValueEncoding.PLAIN, needed);
    }
}
