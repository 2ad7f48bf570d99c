package dev.tenon.cdc.embedded;

import dev.tenon.join.spec.From;
import dev.tenon.join.table.LogPosition;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** One of Debezium's records that has an {@code op}. */
record Change(SourceRecord record, Struct value, Struct source) {
    /** Null for the connector's own heartbeat and the like. */
    static @Nullable Change of(SourceRecord record) {
        return record.value() instanceof Struct value && value.schema().field("op") != null
                ? new Change(record, value, value.getStruct("source"))
                : null;
    }

    String op() {
        return value.getString("op");
    }

    boolean isPostgres() {
        return source.schema().field("lsn") != null;
    }

    boolean isOf(From.Database table) {
        return table.table().equals(source.getString("table"))
                && table.schema().equals(source.getString(isPostgres() ? "schema" : "db"));
    }

    boolean isHeartbeat() {
        return isPostgres()
                ? op().equals("m")
                : !op().equals("r") && MySqlLog.HEARTBEAT_TABLE.equals(source.getString("table"));
    }

    long timeMicros() {
        return TimeUnit.MILLISECONDS.toMicros(source.getInt64("ts_ms"));
    }

    LogPosition position() {
        if (isPostgres()) {
            return new LogPosition(0, source.getInt64("lsn"), 0);
        }
        String file = source.getString("file");
        return new LogPosition(
                Long.parseLong(file.substring(file.lastIndexOf('.') + 1)),
                source.getInt64("pos"),
                source.getInt32("row"));
    }

    /** What Debezium cannot safely resume in the middle of: a transaction of PostgreSQL, an event of MySQL. */
    String group() {
        return isPostgres() ? String.valueOf(source.get("txId")) : source.getString("file") + ":" + source.get("pos");
    }

    /** A change of the primary key comes as a delete, and then an insert. */
    boolean isHalfOfKeyChange() {
        return record.headers().lastWithName(op().equals("d") ? "__debezium.newkey" : "__debezium.oldkey") != null;
    }

    @Nullable
    Struct row(String which) {
        return (Struct) value.getWithoutDefault(which);
    }
}
