package dev.tenon.formats.debezium;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.TypedRecord;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Decodes rows that come straight from an embedded Debezium connector, each with its Kafka Connect schema. */
public final class CapturedRows {
    /** Stands for a value that the database left out. A row could hold Debezium's own placeholder as its text, but not this one. */
    public static final String UNAVAILABLE = "unavailable " + UUID.randomUUID();

    /** A row as it was before or after a change. */
    public record Image(TypedRecord record, TypedRecord schema) {}

    private final EventRows rows;
    private final List<Integer> key;
    private final @Nullable ChangeBuilder changes;

    public CapturedRows(Feed feed) {
        RowDecoder decoder = new RowDecoder(feed.schema());
        this.rows = new EventRows(feed, decoder, UNAVAILABLE::equals, ConnectSchema::row);
        this.key = feed instanceof Table table ? table.key() : List.of();
        this.changes = feed instanceof Table table ? new ChangeBuilder(table, decoder, rows) : null;
    }

    public @Nullable Object[] values(Image row) throws BadRow {
        return rows.whole(row.record(), row.schema(), name -> null);
    }

    /** Whether a table's row has NULL in its key. */
    public boolean lacksKey(Image row) {
        try {
            @Nullable Object[] values = rows.deleted(row.record(), row.schema(), name -> null);
            return key.stream().anyMatch(column -> values[column] == null);
        } catch (BadRow unreadableKey) {
            return false;
        }
    }

    /** Converts a row to an upsert. The feed must be a table. */
    public TableChange.Upsert upsert(Image row, long timeMicros, LogPosition position, TableChange.Snapshot snapshot)
            throws BadRow {
        OptionalLong time = OptionalLong.of(timeMicros);
        return requireNonNull(changes).upsert(values(row), ChangeSource.at(position, time), time, snapshot);
    }

    /** Converts a row to a delete. The feed must be a table. */
    public TableChange.Delete delete(Image row, long timeMicros, LogPosition position) throws BadRow {
        @Nullable Object[] values = rows.deleted(row.record(), row.schema(), name -> null);
        OptionalLong time = OptionalLong.of(timeMicros);
        return requireNonNull(changes).delete(values, ChangeSource.at(position, time), time);
    }
}
