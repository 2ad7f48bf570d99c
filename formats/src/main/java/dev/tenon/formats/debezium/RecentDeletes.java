package dev.tenon.formats.debezium;

import dev.tenon.join.table.TableChange;
import java.nio.ByteBuffer;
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
     * @param table the database table's name
     * @param change null if the delete was not read
     * @param namesRow whether the record's key is the table's key, and no more
     */
    record Delete(@Nullable String table, @Nullable TableChange change, boolean namesRow) {}

    private final Map<ByteBuffer, Delete> byKey = new LinkedHashMap<>();

    synchronized void add(byte[] key, Delete delete) {
        byKey.put(ByteBuffer.wrap(key), delete);
        if (byKey.size() > MOST) {
            byKey.remove(byKey.keySet().iterator().next());
        }
    }

    synchronized @Nullable Delete of(byte[] key) {
        return byKey.get(ByteBuffer.wrap(key));
    }

    synchronized void forget(byte[] key) {
        byKey.remove(ByteBuffer.wrap(key));
    }
}
