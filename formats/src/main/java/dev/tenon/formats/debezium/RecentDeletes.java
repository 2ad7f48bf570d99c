package dev.tenon.formats.debezium;

import dev.tenon.core.table.TableChange;
import dev.tenon.engine.decode.RawRecord;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the latest deletes by their records' keys. Debezium follows each with a tombstone, which by itself tells
 * neither its database table nor any column outside the primary key. Thread-safe.
 */
final class RecentDeletes {
    private static final int MOST = 4096;

    /**
     * A delete that a tombstone may follow.
     *
     * @param table the database table's name
     * @param change null if the delete was not read
     * @param namesRow whether the record's key is the table's key, and no more
     */
    record Delete(@Nullable String table, @Nullable TableChange change, boolean namesRow) {}

    private final Map<RawRecord, Delete> byKey = new LinkedHashMap<>();

    synchronized void add(RawRecord key, Delete delete) {
        byKey.put(key, delete);
        if (byKey.size() > MOST) {
            byKey.remove(byKey.keySet().iterator().next());
        }
    }

    synchronized @Nullable Delete of(RawRecord key) {
        return byKey.get(key);
    }

    synchronized void forget(RawRecord key) {
        byKey.remove(key);
    }
}
