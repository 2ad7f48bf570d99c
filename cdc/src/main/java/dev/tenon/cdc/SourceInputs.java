package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.formats.debezium.CapturedRows;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Turns the rows and inserts of a database table into the inputs of a source. One thread uses it. */
final class SourceInputs {
    /** The source's only split. Its offset tells the engine's watermarks that the snapshot is complete. */
    private static final Split SNAPSHOT = new Split("snapshot", false);

    private final Source source;
    private final String sender;
    private final CapturedRows rows;
    final RowConverter converter;
    private final Map<Long, Integer> keylessRows = new HashMap<>();

    SourceInputs(Source source, List<String> required, String sender) {
        this.source = source;
        this.sender = sender;
        this.rows = new CapturedRows(source);
        this.converter = new RowConverter(source, required);
    }

    static Input snapshotIsComplete(Feed source) {
        return new Input.Advance(source, SNAPSHOT, 1);
    }

    /** Converts a snapshot's row, with an id that a repeated snapshot gives again. Equal keyless rows are numbered. */
    Input loaded(SourceRecord record, Struct row, boolean hasPrimaryKey) {
        if (hasPrimaryKey && record.key() instanceof Struct key) {
            return row("snapshot:" + ConnectValues.text(key), converter.of(row));
        }
        long digest = Digests.of(record.topic() + ConnectValues.text(row));
        return row(
                "snapshot:" + Long.toHexString(digest) + ":" + keylessRows.merge(digest, 1, Integer::sum),
                converter.of(row));
    }

    Input inserted(LogChange change) {
        Struct row = requireNonNull(change.after());
        CapturedRows.Image image =
                converter.of(row, change.cells().nullAfter(), change.cells().unavailable());
        return converter.lacking(row).isEmpty()
                ? row(change.id(), image)
                : unreadable(
                        change.id(),
                        "it has no column " + converter.lacking(row).get(0),
                        image);
    }

    /** Whether an update is known to have left every column that the source reads as it was. */
    boolean isUntouchedBy(LogChange change) {
        Struct before = change.before();
        Struct after = change.after();
        if (after == null) {
            return false;
        }
        LogNotice.Cells cells = change.cells();
        List<String> read = ColumnMapping.matches(ColumnMapping.of(source), converter.columns(after));
        if (cells.unchanged().containsAll(read)) {
            return true;
        } else if (before == null || !read.stream().allMatch(change::hasOldValue)) {
            return false;
        }
        try {
            return Arrays.equals(
                    rows.values(converter.of(before, cells.emptyBefore(), cells.unavailable())),
                    rows.values(converter.of(after, cells.nullAfter(), cells.unavailable())));
        } catch (BadRow cannotCompare) {
            return false;
        }
    }

    private Input row(String id, CapturedRows.Image image) {
        try {
            return new Input.StreamRow(source, new Origin.Event(sender, id), rows.values(image), image.record());
        } catch (BadRow bad) {
            return unreadable(id, bad.reason(), image);
        }
    }

    private Input unreadable(String id, String reason, CapturedRows.Image image) {
        String raw = Json.excerpt(image.record().text());
        return new Input.Unreadable(source, new Origin.Event(sender, id), reason, raw);
    }
}
