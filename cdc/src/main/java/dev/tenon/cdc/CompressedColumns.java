package dev.tenon.cdc;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/** Makes MariaDB's COMPRESSED columns, whose types the log's client does not know, look like plain ones to Debezium. */
final class CompressedColumns extends TableMapEventDataDeserializer {
    private static final byte COMPRESSED_BLOB = (byte) 140;
    private static final byte COMPRESSED_VARCHAR = (byte) 141;

    private final List<DatabaseTable> tables;
    /** The indexes of the compressed columns in each captured table, by the log's table id. */
    private final Map<Long, BitSet> compressedByTable = new HashMap<>();

    CompressedColumns(List<DatabaseTable> tables) {
        this.tables = tables;
    }

    /** Installs this deserializer in a client that has just connected. */
    void install(BinaryLogClient client) {
        DebeziumInternals.replace(
                DebeziumInternals.read(client, "eventDeserializer"), "tableMapEventDataDeserializer", this);
    }

    @Override
    public TableMapEventData deserialize(ByteArrayInputStream event) throws IOException {
        byte[] bytes = event.read(event.available());
        ByteArrayInputStream head = new ByteArrayInputStream(bytes);
        // The table's number and flags come first, and then its database and its name, each ended by a zero.
        head.read(8);
        head.read(head.readInteger(1) + 1);
        head.read(head.readInteger(1) + 1);
        int width = head.readPackedInteger();
        int types = bytes.length - head.available();
        BitSet compressed = new BitSet();
        for (int index = 0; index < width; index++) {
            byte type = bytes[types + index];
            if (type == COMPRESSED_BLOB || type == COMPRESSED_VARCHAR) {
                bytes[types + index] =
                        (byte) (type == COMPRESSED_BLOB ? ColumnType.BLOB : ColumnType.VARCHAR).getCode();
                compressed.set(index);
            }
        }
        TableMapEventData mapping = super.deserialize(new ByteArrayInputStream(bytes));
        if (!compressed.isEmpty()
                && tables.stream().anyMatch(table -> table.isNamed(mapping.getDatabase(), mapping.getTable()))) {
            compressedByTable.put(mapping.getTableId(), compressed);
        } else {
            compressedByTable.remove(mapping.getTableId());
        }
        return mapping;
    }

    /** Decompresses the values in an event's rows, in place. */
    void inflate(Event event) {
        EventData data = event.getData();
        if (data instanceof WriteRowsEventData write) {
            write.getRows().forEach(row -> inflate(write.getTableId(), write.getIncludedColumns(), row));
        } else if (data instanceof DeleteRowsEventData delete) {
            delete.getRows().forEach(row -> inflate(delete.getTableId(), delete.getIncludedColumns(), row));
        } else if (data instanceof UpdateRowsEventData update) {
            for (Map.Entry<Serializable[], Serializable[]> row : update.getRows()) {
                inflate(update.getTableId(), update.getIncludedColumnsBeforeUpdate(), row.getKey());
                inflate(update.getTableId(), update.getIncludedColumns(), row.getValue());
            }
        }
    }

    private void inflate(long table, BitSet included, Serializable[] row) {
        BitSet compressed = compressedByTable.get(table);
        if (compressed == null) {
            return;
        }
        int[] columns = included.stream().toArray();
        for (int i = 0; i < row.length; i++) {
            if (compressed.get(columns[i]) && row[i] instanceof byte[] stored && stored.length > 0) {
                row[i] = inflated(stored);
            }
        }
    }

    /**
     * The first byte is zero if the rest is plain. Otherwise its lowest three bits count the bytes of a length that
     * follows, and the next bit says that zlib's header is left out.
     */
    private static byte[] inflated(byte[] stored) {
        byte[] rest = Arrays.copyOfRange(stored, 1 + (stored[0] & 7), stored.length);
        if (stored[0] == 0) {
            return rest;
        }
        Inflater inflater = new Inflater((stored[0] & 8) != 0);
        try (InflaterInputStream plain = new InflaterInputStream(new java.io.ByteArrayInputStream(rest), inflater)) {
            return plain.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            inflater.end();
        }
    }
}
