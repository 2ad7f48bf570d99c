package dev.tenon.state.header;

import dev.tenon.core.table.ChangeOrder;
import dev.tenon.core.table.ConnectorSnapshot;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.SourceTable;
import dev.tenon.core.table.TruncateMarker;
import dev.tenon.core.table.TruncateMarker.Cause;
import dev.tenon.core.time.Times;
import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.codec.HistoryCodec;
import dev.tenon.state.codec.LegacyTableRows;
import dev.tenon.state.header.TableOrigin.Kind;
import java.util.List;
import java.util.Objects;

/** The stored form of what the header knows of a table. */
final class TableStateCodec {
    /** Debezium before 2.0 gives each snapshot row its own time, so an unfinished snapshot has later times to come. */
    private static final long UNFINISHED_SNAPSHOT_MICROS = 3_600_000_000L;

    // Each is stored as its index here.
    private static final List<Kind> ORIGINS = List.of(Kind.EVENTS, Kind.FILE, Kind.TOPIC, Kind.DATABASE, Kind.DELTA);
    private static final List<Cause> CAUSES = List.of(Cause.LOAD, Cause.SNAPSHOT, Cause.TRUNCATE);

    private TableStateCodec() {}

    static void write(ByteWriter out, TableState table) {
        out.flag(table.ready).flag(table.wasReady).flag(table.isLoaded).flag(table.isLoading);
        out.signed(table.loadId).time(table.loadBeganAt).time(table.loadTime).flag(table.loadReplacesPast);
        out.text(Objects.requireNonNullElse(table.snapshotWanted, ""));
        out.optional(
                table.origin, from -> out.oneByte(ORIGINS.indexOf(from.kind())).text(from.name()));
        out.flag(table.hasNewOrigin).time(table.snapshotTime).time(table.earliestNeeded);
        out.unsigned(table.mark).unsigned(table.markReached).eightBytes(table.changedBy);
        write(out, table.order);
        write(out, table.storage);
    }

    static TableState read(ByteReader in) {
        TableState table = new TableState();
        table.ready = in.flag();
        table.wasReady = in.flag();
        table.isLoaded = in.flag();
        table.isLoading = in.flag();
        table.loadId = in.signed();
        table.loadBeganAt = in.time();
        table.loadTime = in.time();
        table.loadReplacesPast = in.flag();
        String wanted = in.text();
        table.snapshotWanted = wanted.isEmpty() ? null : wanted;
        table.origin = in.optional(() -> new TableOrigin(ORIGINS.get(in.oneByte()), in.text()));
        table.hasNewOrigin = in.flag();
        table.snapshotTime = in.time();
        table.earliestNeeded = in.time();
        table.mark = in.unsigned();
        table.markReached = in.unsigned();
        table.changedBy = in.eightBytes();
        read(in, table.order);
        read(in, table.storage);
        return table;
    }

    /** Migrates a table of format 1 or 2, given its latest change's time. Its rows follow in a pass over the keys. */
    static TableState readOld(ByteReader in, long greatestMicros) {
        TableState table = new TableState();
        table.isLoaded = in.flag();
        boolean isSnapshotOver = in.flag();
        table.snapshotTime = in.signed();
        table.earliestNeeded = in.signed();
        table.changedBy = in.eightBytes();
        table.storage.oldTruncates.addAll(in.each(() -> LegacyTableRows.readMoment(in)));
        table.storage.clearedFrom = table.changedBy == Store.NO_STATE ? Times.END : Times.BEGINNING;
        LegacyTableRows.adoptTruncates(table.storage.oldTruncates, table.order);
        long latest = Math.max(table.snapshotTime, greatestMicros);
        if (latest != Times.BEGINNING) {
            // The old formats recorded no snapshots. This one stands for all past ones, so that none of their rows
            // starts a new snapshot.
            ConnectorSnapshot past = new ConnectorSnapshot();
            past.isFirst = true;
            past.hasLastRow = true;
            past.highest = new LogPosition(Long.MAX_VALUE, 0, 0);
            past.lastTime = latest + (isSnapshotOver ? 0 : UNFINISHED_SNAPSHOT_MICROS);
            table.order.snapshots.add(past);
        }
        table.review();
        return table;
    }

    private static void write(ByteWriter out, ChangeOrder order) {
        out.unsigned(order.epoch).unsigned(order.loadEpoch);
        out.each(
                order.tables,
                table ->
                        HistoryCodec.write(out.text(table.name), table.position).time(table.timeMicros));
        out.each(order.snapshots, snapshot -> write(out, snapshot));
        out.each(order.truncateMarkers, marker -> {
            out.oneByte(CAUSES.indexOf(marker.cause())).time(marker.timeMicros());
            HistoryCodec.write(out, marker.provenance(), marker.timeMicros());
        });
    }

    private static void read(ByteReader in, ChangeOrder order) {
        order.epoch = in.unsigned();
        order.loadEpoch = in.unsigned();
        order.tables.clear();
        order.tables.addAll(in.each(() -> {
            SourceTable table = new SourceTable(in.text());
            table.position = HistoryCodec.readPosition(in);
            table.timeMicros = in.time();
            return table;
        }));
        order.snapshots.addAll(in.each(() -> readSnapshot(in)));
        order.truncateMarkers.addAll(in.each(() -> {
            Cause cause = CAUSES.get(in.oneByte());
            long time = in.time();
            return new TruncateMarker(cause, time, HistoryCodec.readProvenance(in, time));
        }));
    }

    private static void write(ByteWriter out, ConnectorSnapshot snapshot) {
        out.unsigned(snapshot.epoch).unsigned(snapshot.table).unsigned(snapshot.partition);
        out.flag(snapshot.isFirst).flag(snapshot.isOpen).flag(snapshot.hasLastRow);
        out.optional(snapshot.firstRow, position -> HistoryCodec.write(out, position));
        HistoryCodec.write(out, snapshot.lowest);
        HistoryCodec.write(out, snapshot.highest);
        HistoryCodec.write(out, snapshot.positionBefore);
        out.time(snapshot.firstTime).time(snapshot.lastTime).time(snapshot.readTime);
        out.time(snapshot.timeBefore);
    }

    private static ConnectorSnapshot readSnapshot(ByteReader in) {
        ConnectorSnapshot snapshot = new ConnectorSnapshot();
        snapshot.epoch = in.unsigned();
        snapshot.table = in.count();
        snapshot.partition = in.count();
        snapshot.isFirst = in.flag();
        snapshot.isOpen = in.flag();
        snapshot.hasLastRow = in.flag();
        snapshot.firstRow = in.optional(() -> HistoryCodec.readPosition(in));
        snapshot.lowest = HistoryCodec.readPosition(in);
        snapshot.highest = HistoryCodec.readPosition(in);
        snapshot.positionBefore = HistoryCodec.readPosition(in);
        snapshot.firstTime = in.time();
        snapshot.lastTime = in.time();
        snapshot.readTime = in.time();
        snapshot.timeBefore = in.time();
        return snapshot;
    }

    private static void write(ByteWriter out, TableStorage storage) {
        out.signed(storage.keys).signed(storage.bytes).unsigned(storage.lastPage);
        out.text(storage.cursor).time(storage.prunableFrom).time(storage.clearedFrom);
        out.time(storage.deleteExpiresAt).time(storage.cleanedAt);
        HistoryCodec.write(out, storage.forgottenPosition).time(storage.forgottenTime);
        out.each(storage.oldTruncates, moment -> LegacyTableRows.write(out, moment));
    }

    private static void read(ByteReader in, TableStorage storage) {
        storage.keys = in.signed();
        storage.bytes = in.signed();
        storage.lastPage = in.unsigned();
        storage.cursor = in.text();
        storage.prunableFrom = in.time();
        storage.clearedFrom = in.time();
        storage.deleteExpiresAt = in.time();
        storage.cleanedAt = in.time();
        storage.forgottenPosition = HistoryCodec.readPosition(in);
        storage.forgottenTime = in.time();
        storage.oldTruncates.addAll(in.each(() -> LegacyTableRows.readMoment(in)));
    }
}
