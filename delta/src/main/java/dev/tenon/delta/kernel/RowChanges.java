package dev.tenon.delta.kernel;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.delta.kernel.VersionInputs.Numbering;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Works out what one version did to a keyed table. A commit replaces whole files, so a row that is in both the old and the
 * new ones is no change. A key that loses a row is left with its newest other row, and is deleted if it has none. A row
 * that cannot be read counts as absent.
 */
final class RowChanges {
    private static final long NONE = Times.BEGINNING;

    /** Finds the files that the commit leaves alone and that may have one of some keys. */
    interface OtherFiles {
        List<DataFile> with(long[] keys) throws IOException;
    }

    /** A row of a removed file. */
    private static final class OldRow {
        final long key;
        final long time;
        boolean isKept;

        OldRow(KeyedRows.Keyed row) {
            key = row.key();
            time = row.time();
        }
    }

    /** For a key that loses a row, the greatest time among its removed, added and kept rows. */
    private static final class Touched {
        long removed = NONE;
        long added = NONE;
        long kept = NONE;
        boolean isDeleted;
        boolean hasNewest;

        long newest() {
            return Math.max(added, kept);
        }

        /** Whether the key's newest row is removed, and no row of that time or later is left. */
        boolean goesBack() {
            return newest() < removed;
        }

        /** Whether the newest remaining row must be sent again, since it may not be the one that the engine has. */
        boolean isRestated() {
            return goesBack() ? newest() != NONE : kept == newest() && (kept == removed || kept == added);
        }
    }

    private final KeyedRows decoder;
    private final Table table;
    private final TableOffset version;
    private final long timeMicros;
    private final boolean acceptsViolations;

    /** The rows of the removed files by the digest of their values, with null for a row that cannot be read. */
    private final Map<Long, @Nullable OldRow> oldRows = new HashMap<>();

    private final Map<Long, Touched> touched = new HashMap<>();
    private final Set<Long> removedVersions;
    private final Set<Long> restated = new HashSet<>();

    /**
     * Prepares to read one version.
     *
     * @param removedVersions row versions that earlier commits removed and the engine may still have; this updates it
     * @param acceptsViolations whether unreadable rows and duplicate keys are tolerated, as in a rebuild
     */
    RowChanges(
            KeyedRows decoder,
            TableOffset version,
            long timeMicros,
            Set<Long> removedVersions,
            boolean acceptsViolations) {
        this.removedVersions = removedVersions;
        this.decoder = decoder;
        this.table = decoder.table();
        this.version = version;
        this.timeMicros = timeMicros;
        this.acceptsViolations = acceptsViolations;
    }

    /**
     * Returns the commit's inputs: first the added rows, then the deletes, and then the rows that are current again.
     *
     * @param before reads the files that the commit removes
     */
    CloseableIterator<VersionInputs.Numbered> read(
            DataFileReader before, DataFileReader after, VersionChanges commit, OtherFiles others, Numbering numbering)
            throws IOException {
        List<DataFile> added = TableDirectory.inOrder(commit.added());
        List<DataFile> removed = TableDirectory.inOrder(commit.removed());
        if (!removed.isEmpty()) {
            compare(before, removed, after, added);
        }
        List<DataFile> untouched = searchOtherFiles(after, others);
        boolean restates = touched.values().stream().anyMatch(Touched::isRestated);
        return numbering
                .of(after.records(added), this::added)
                .combine(numbering.of(before.records(touched.isEmpty() ? List.of() : removed), this::removed))
                .combine(numbering.of(
                        after.records(restates ? added : List.of()),
                        (origin, record) -> restated(origin, record, oldRows.containsKey(KeyedRows.digest(record)))))
                .combine(numbering.of(
                        after.records(restates ? untouched : List.of()),
                        (origin, record) -> restated(origin, record, true)));
    }

    private void compare(DataFileReader before, List<DataFile> removed, DataFileReader after, List<DataFile> added)
            throws IOException {
        before.each(removed, record -> {
            KeyedRows.Keyed row = decoder.tryToRead(record);
            oldRows.put(KeyedRows.digest(record), row == null ? null : new OldRow(row));
        });
        Map<Long, Long> addedTimes = new HashMap<>();
        after.each(added, record -> {
            OldRow same = oldRows.get(KeyedRows.digest(record));
            KeyedRows.Keyed row = same == null ? decoder.tryToRead(record) : null;
            if (same != null) {
                same.isKept = true;
            } else if (row != null) {
                addedTimes.merge(row.key(), row.time(), Math::max);
            }
        });
        for (OldRow row : oldRows.values()) {
            if (row != null && !row.isKept) {
                Touched key = touched.computeIfAbsent(row.key, unused -> new Touched());
                key.removed = Math.max(key.removed, row.time);
                key.added = addedTimes.getOrDefault(row.key, NONE);
                removedVersions.add(Digests.combine(row.key, row.time));
            }
        }
        for (OldRow row : oldRows.values()) {
            if (row != null && row.isKept) {
                noteKept(row.key, row.time);
            }
        }
    }

    /** Searches untouched files for the keys that lose a row. With a time column, only keys that go back need that. */
    private List<DataFile> searchOtherFiles(DataFileReader rows, OtherFiles others) throws IOException {
        long[] keys = touched.entrySet().stream()
                .filter(key -> table.time().isEmpty() || key.getValue().goesBack())
                .mapToLong(Map.Entry::getKey)
                .toArray();
        List<DataFile> files = keys.length == 0 ? List.of() : others.with(keys);
        rows.each(files, record -> {
            KeyedRows.Keyed row = decoder.tryToRead(record);
            if (row != null) {
                noteKept(row.key(), row.time());
            }
        });
        return files;
    }

    private void noteKept(long digest, long time) {
        Touched key = touched.get(digest);
        if (key != null) {
            key.kept = Math.max(key.kept, time);
        }
    }

    private @Nullable Input added(Origin origin, TypedRecord record) {
        if (!oldRows.isEmpty() && oldRows.containsKey(KeyedRows.digest(record))) {
            return null;
        }
        try {
            KeyedRows.Keyed row = decoder.read(record);
            boolean replaces = removedVersions.remove(row.version());
            Touched key = touched.get(row.key());
            if (key != null && key.goesBack()) {
                return null;
            } else if (key != null) {
                key.hasNewest |= row.time() == key.newest();
            }
            return upsert(origin, row, !replaces);
        } catch (BadRow bad) {
            return new Input.Unreadable(table, origin, bad.reason(), Json.excerpt(record.text()))
                    .as(!acceptsViolations && !decoder.hasNullKey(record), null);
        }
    }

    private @Nullable Input removed(Origin origin, TypedRecord record) {
        OldRow old = oldRows.get(KeyedRows.digest(record));
        Touched key = old == null || old.isKept ? null : touched.get(old.key);
        if (key == null || !key.goesBack() || key.isDeleted) {
            return null;
        }
        key.isDeleted = true;
        // If an update lowers a row's time, the delete takes the old time, so that the key is never without a row.
        long time = table.time().isEmpty()
                ? timeMicros
                : key.added == NONE ? Math.max(key.removed, timeMicros) : key.removed;
        @Nullable Object[] values = requireNonNull(decoder.tryToRead(record)).values();
        return new Input.Change(
                table, origin, new TableChange.Delete(values, OptionalLong.of(time), positionOf(origin)));
    }

    /** Returns an upsert if this row becomes its key's current one. {@code isKept} is false for an added row. */
    private @Nullable Input restated(Origin origin, TypedRecord record, boolean isKept) {
        KeyedRows.Keyed row = decoder.tryToRead(record);
        Touched key = row == null ? null : touched.get(row.key());
        if (row == null
                || key == null
                || !key.isRestated()
                || row.time() != key.newest()
                || !(isKept || key.goesBack())
                || !restated.add(KeyedRows.digest(record))) {
            return null;
        }
        boolean isSecond = key.hasNewest;
        key.hasNewest = true;
        return upsert(origin, row, isSecond);
    }

    /** Rows with times of their own get no position: they are versions, which any commit may add in any order. */
    private Input upsert(Origin origin, KeyedRows.Keyed row, boolean needsFreeKey) {
        boolean hasTime = table.time().isPresent();
        OptionalLong time = OptionalLong.of(hasTime ? row.time() : timeMicros);
        ChangeSource source = hasTime || version.inSnapshot() ? ChangeSource.NONE : positionOf(origin);
        TableChange.Snapshot snapshot = version.inSnapshot() ? TableChange.Snapshot.LOADED : TableChange.Snapshot.NO;
        return new Input.Change(
                table,
                origin,
                new TableChange.Upsert(row.values(), time, source, snapshot, needsFreeKey && !acceptsViolations));
    }

    private ChangeSource positionOf(Origin origin) {
        return ChangeSource.at(new LogPosition(0, ((Origin.Offset) origin).offset(), 0), OptionalLong.of(timeMicros));
    }
}
