package dev.tenon.engine.kept;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.format.ByteReader;
import dev.tenon.engine.format.HistoryCodec;
import dev.tenon.engine.format.Layout;
import dev.tenon.engine.header.Header;
import dev.tenon.engine.header.TableState;
import dev.tenon.engine.store.Store;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Key;
import dev.tenon.join.step.TableJoin;
import dev.tenon.join.table.History;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A table's rows, each with its versions, and the indexes of the lookups that do not go by its key. */
public final class TableRows implements Cached {
    /** No key is stored as this. Its absence tells a map that has vanished from one that lacks a row. */
    private static final byte[] WITNESS = {31};

    private static final byte[] NO_VERSIONS = {};
    private static final int ENTRY_WEIGHT = 240;

    private final Table table;
    private final String map;
    private final Layout layout;
    private final Map<Integer, TableJoin> joins;
    private final PackedRows copies = new PackedRows();
    /** The rows that this transaction has fetched. */
    private Map<Key, History> histories = new HashMap<>();

    private final Set<Key> dirty = new LinkedHashSet<>();
    private final Map<String, Map<Key, Boolean>> indexChanges = new LinkedHashMap<>();
    private TableState state = new TableState();
    private long changedBy = Store.NO_STATE;
    /** What the commit writes: for each dirty key in turn, its field and its value. */
    private List<byte[]> written = List.of();

    /** @param joins those that read this table, by their place in the chain */
    public TableRows(Table table, Layout layout, Map<Integer, TableJoin> joins) {
        this.table = table;
        this.map = "table:" + table.name();
        this.layout = layout;
        this.joins = joins;
    }

    /** Lines the copy up with a header that was just loaded. */
    public void follow(Header header) {
        state = header.table(table);
        if (state.changedBy != changedBy) {
            changedBy = state.changedBy;
            trim(weight());
        }
    }

    public TableState state() {
        return state;
    }

    /** Fetches the rows that are not at hand. */
    public void fetch(Transaction transaction, Collection<Key> keys) {
        List<Key> missing = new ArrayList<>();
        List<byte[]> fields = new ArrayList<>(List.of(WITNESS));
        int before = histories.size();
        for (Key key : keys) {
            histories.computeIfAbsent(key, unused -> {
                byte[] field = HistoryCodec.encode(key);
                ByteReader copy = copies.get(key.digest(), field);
                if (copy != null) {
                    return HistoryCodec.decode(copy, layout);
                }
                missing.add(key);
                fields.add(field);
                return new History(List.of());
            });
        }
        transaction.hold((long) (histories.size() - before) * ENTRY_WEIGHT);
        if (missing.isEmpty() || changedBy == Store.NO_STATE) {
            return;
        }
        transaction.request(new Store.Read(map, fields), values -> {
            if (values.get(0) == null) {
                throw new Abort(Abort.Reason.STATE_LOST, "the rows of " + table.name());
            }
            for (int i = 0; i < missing.size(); i++) {
                byte[] bytes = values.get(i + 1);
                copies.put(missing.get(i).digest(), fields.get(i + 1), bytes == null ? NO_VERSIONS : bytes);
                if (bytes != null) {
                    histories.put(missing.get(i), HistoryCodec.decode(new ByteReader(bytes), layout));
                }
            }
        });
        transaction.fetch();
    }

    /** For each join key, the keys of the rows that may have it. */
    public Map<Key, Set<Key>> indexed(Transaction transaction, int join, Collection<Key> joinKeys) {
        Map<Key, Set<Key>> found = new LinkedHashMap<>();
        for (Key joinKey : joinKeys) {
            found.computeIfAbsent(joinKey, unused -> {
                String index = indexMap(join, joinKey);
                Set<Key> keys = new LinkedHashSet<>(
                        indexChanges.getOrDefault(index, Map.of()).keySet());
                transaction.request(new Store.Read(index, List.of()), fields -> {
                    for (byte[] field : fields) {
                        keys.add(HistoryCodec.decodeKey(
                                requireNonNull(field), table.key().size()));
                    }
                });
                return keys;
            });
        }
        transaction.fetch();
        return found;
    }

    /** A fetched row as it was at a time; null if it was not there. */
    public History.@Nullable Version at(Key key, long timeMicros) {
        return history(key).at(timeMicros, state.truncates);
    }

    /** Adds a version to a fetched row; returns false if it was there already. */
    public boolean add(Key key, History.Version version) {
        History history = history(key);
        History.Version before = history.at(Times.END, List.of());
        if (!history.add(version)) {
            return false;
        }
        History.Version after = history.at(Times.END, List.of());
        joins.forEach((position, join) -> {
            if (join.needsIndex()) {
                reindex(position, key, indexKey(join, before), indexKey(join, after));
            }
        });
        dirty.add(key);
        return true;
    }

    /** Deletes a row whatever the times of its versions, as a tombstone does. */
    public void bury(Key key, long nowMicros) {
        History.Version tombstone = history(key).tombstone(nowMicros);
        if (tombstone != null) {
            add(key, tombstone);
        }
    }

    /** Lets versions go that no row can ask for, now that the whole chain is swept to this watermark. */
    public void sweptTo(long watermark) {
        long earliest = Times.END;
        for (TableJoin join : joins.values()) {
            earliest = Math.min(earliest, join.earliestNeeded(watermark));
        }
        state.earliestNeeded = Math.max(state.earliestNeeded, earliest);
        while (state.truncates.size() > 1 && state.truncates.get(1).timeMicros() <= state.earliestNeeded) {
            state.truncates.remove(0);
        }
    }

    @Override
    public void flush(Transaction transaction) {
        if (dirty.isEmpty()) {
            return;
        }
        boolean keepsVersions = joins.values().stream().anyMatch(TableJoin::isTemporal);
        List<byte[]> fieldsAndValues = new ArrayList<>();
        if (changedBy == Store.NO_STATE) {
            fieldsAndValues.addAll(List.of(WITNESS, WITNESS));
        }
        int first = fieldsAndValues.size();
        for (Key key : dirty) {
            History history = history(key);
            history.prune(keepsVersions ? state.earliestNeeded : Times.END);
            fieldsAndValues.add(HistoryCodec.encode(key));
            fieldsAndValues.add(HistoryCodec.encode(history, layout));
        }
        written = fieldsAndValues.subList(first, fieldsAndValues.size());
        transaction.write(new Store.Put(map, fieldsAndValues));
        indexChanges.forEach((index, changes) -> flushIndex(transaction, index, changes));
        state.changedBy = transaction.stamp();
    }

    @Override
    public void committed(long stamp) {
        if (!dirty.isEmpty()) {
            changedBy = stamp;
        }
        Iterator<byte[]> next = written.iterator();
        dirty.forEach(key -> copies.put(key.digest(), next.next(), next.next()));
        discard();
    }

    @Override
    public void discard() {
        // To clear it would keep the room of the largest batch, and take as long for the least.
        histories = new HashMap<>();
        written = List.of();
        dirty.clear();
        indexChanges.clear();
    }

    @Override
    public long weight() {
        return copies.weight();
    }

    @Override
    public void trim(long bytes) {
        copies.trim(bytes);
    }

    /** The versions of a fetched row. */
    public History history(Key key) {
        return requireNonNull(histories.get(key), "the row was not fetched");
    }

    private static @Nullable Key indexKey(TableJoin join, History.@Nullable Version version) {
        return version == null ? null : join.indexKey(requireNonNull(version.values()));
    }

    private void reindex(int join, Key key, @Nullable Key before, @Nullable Key after) {
        if (Objects.equals(before, after)) {
            return;
        }
        if (before != null) {
            indexChanges
                    .computeIfAbsent(indexMap(join, before), unused -> new LinkedHashMap<>())
                    .put(key, false);
        }
        if (after != null) {
            indexChanges
                    .computeIfAbsent(indexMap(join, after), unused -> new LinkedHashMap<>())
                    .put(key, true);
        }
    }

    private static void flushIndex(Transaction transaction, String index, Map<Key, Boolean> changes) {
        List<byte[]> added = new ArrayList<>();
        List<byte[]> removed = new ArrayList<>();
        changes.forEach((key, present) -> {
            if (present) {
                added.addAll(List.of(HistoryCodec.encode(key), new byte[0]));
            } else {
                removed.add(HistoryCodec.encode(key));
            }
        });
        if (!added.isEmpty()) {
            transaction.write(new Store.Put(index, added));
        }
        if (!removed.isEmpty()) {
            transaction.write(new Store.Remove(index, removed));
        }
    }

    private static String indexMap(int join, Key joinKey) {
        return "index:" + join + ":" + Long.toHexString(joinKey.digest());
    }
}
