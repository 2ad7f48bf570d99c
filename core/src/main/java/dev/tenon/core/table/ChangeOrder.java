package dev.tenon.core.table;

import static dev.tenon.core.table.Provenance.isEarlier;

import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The one rule by which a table's changes are ordered, whatever brought them. A load or a snapshot supersedes all that
 * came before it. After it, the log position orders a key's changes; those with none go by their time, or else by
 * their arrival.
 */
public final class ChangeOrder {
    /** How far a database's clock may be ahead of its connector's. */
    private static final long SKEW_MICROS = 10_000_000;

    private static final int SNAPSHOTS_FOR_A_TABLE = 8;

    /** Counts loads, snapshots and truncates. */
    public long epoch;

    /** The epoch that the latest load began. */
    public long loadEpoch;

    /** The database tables, indexed by their numbers. The first stands for changes that name no table. */
    public final List<SourceTable> tables = new ArrayList<>(List.of(new SourceTable("")));

    /** The connector snapshots since the latest load, oldest first. */
    public final List<ConnectorSnapshot> snapshots = new ArrayList<>();

    public final List<TruncateMarker> truncateMarkers = new ArrayList<>();

    /** The full names of the database tables that have been taken. */
    public List<String> tableNames() {
        return tables.stream()
                .map(table -> table.name)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    /** Whether changes of this database table have been taken, or of none yet. */
    public boolean carries(String name) {
        return find(name) != 0 || tableNames().isEmpty();
    }

    /** The number of a database table, which gets one if it is new. */
    public int numberOf(@Nullable String name) {
        int number = name == null ? 0 : find(name);
        if (name != null && number == 0) {
            tables.add(new SourceTable(name));
            return tables.size() - 1;
        }
        if (name != null && name.length() > tables.get(number).name.length()) {
            tables.get(number).name = name;
        }
        return number;
    }

    private int find(String name) {
        for (int number = 1; number < tables.size(); number++) {
            if (tables.get(number).isCalled(name)) {
                return number;
            }
        }
        return 0;
    }

    /** Makes all that follows newer than all that is stored. */
    public void beginLoad() {
        loadEpoch = ++epoch;
        snapshots.clear();
        tables.replaceAll(table -> new SourceTable(table.name));
    }

    /** Forgets the database tables when the origin has changed. Call it after {@link #beginLoad}. */
    public void forgetTables() {
        tables.subList(1, tables.size()).clear();
    }

    /** Deletes, from a time on, the rows that the load did not deliver again. */
    public void endLoad(long timeMicros) {
        truncateMarkers.add(new TruncateMarker(TruncateMarker.Cause.LOAD, timeMicros, Provenance.of(loadEpoch, 0)));
    }

    /** Deletes the rows of a database table that the feed no longer reads. */
    public void dropTable(String name, long timeMicros) {
        int number = find(name);
        truncateMarkers.add(
                new TruncateMarker(TruncateMarker.Cause.LOAD, timeMicros, Provenance.of(++epoch, scopeOf(number))));
        snapshots.removeIf(snapshot -> snapshot.table == number);
        tables.set(number, new SourceTable(""));
    }

    /**
     * The snapshot that a marked row belongs to, which may begin with it. Null for a row of one that has been
     * superseded before any of it was seen.
     *
     * @param wasReady whether stream rows have been joined with the table
     */
    public @Nullable ConnectorSnapshot snapshotOf(Provenance row, TableChange.Snapshot mark, boolean wasReady) {
        ConnectorSnapshot latest = null;
        for (ConnectorSnapshot snapshot : snapshots) {
            if (row.isOfSameTable(snapshot.table)) {
                if (snapshot.contains(row, mark)) {
                    snapshot.add(row, mark);
                    return snapshot;
                }
                latest = snapshot;
            }
        }
        if (latest != null && latest.supersedes(row)) {
            return null;
        }
        ConnectorSnapshot snapshot =
                latest != null && latest.isContinuedBy(row, mark) ? latest : begin(row, latest, wasReady);
        snapshot.add(row, mark);
        return snapshot;
    }

    private ConnectorSnapshot begin(Provenance row, @Nullable ConnectorSnapshot before, boolean wasReady) {
        SourceTable table = tables.get(row.table());
        ConnectorSnapshot snapshot = new ConnectorSnapshot();
        snapshot.epoch = ++epoch;
        snapshot.table = row.table();
        snapshot.partition = row.partition();
        snapshot.isOpen = true;
        snapshot.positionBefore = table.position;
        snapshot.timeBefore = table.timeMicros;
        boolean isNewTable = row.table() > 1 && !table.position.isKnown();
        snapshot.isFirst = before == null ? !wasReady || isNewTable : before.isFirst && before.isOpen;
        if (before != null) {
            before.isOpen = false;
        }
        tables.set(row.table(), new SourceTable(table.name));
        List<ConnectorSnapshot> own =
                snapshots.stream().filter(each -> each.table == row.table()).toList();
        if (own.size() >= SNAPSHOTS_FOR_A_TABLE) {
            snapshots.remove(own.get(0));
        }
        snapshots.add(snapshot);
        return snapshot;
    }

    public boolean hasOpenSnapshot() {
        for (ConnectorSnapshot snapshot : snapshots) {
            if (snapshot.isOpen) {
                return true;
            }
        }
        return false;
    }

    /** Ends the chosen open snapshots, at {@code nowMicros} if they give no time, and deletes the rows they lack. */
    public void endSnapshots(Predicate<ConnectorSnapshot> which, long nowMicros) {
        for (ConnectorSnapshot snapshot : snapshots) {
            if (snapshot.isOpen && which.test(snapshot)) {
                snapshot.isOpen = false;
                truncateMarkers.add(new TruncateMarker(
                        TruncateMarker.Cause.SNAPSHOT,
                        timeOf(snapshot, nowMicros),
                        Provenance.of(snapshot.epoch, scopeOf(snapshot.table))));
            }
        }
    }

    /** From when a snapshot's rows hold, unless they have times of their own. */
    public static long timeOf(ConnectorSnapshot snapshot, long nowMicros) {
        return snapshot.isFirst
                ? Times.BEGINNING
                : snapshot.firstTime == Times.BEGINNING ? nowMicros : snapshot.firstTime;
    }

    /** Assigns a snapshot row to its snapshot's epoch. */
    public static Provenance place(Provenance row, ConnectorSnapshot snapshot) {
        return row.as(Provenance.Kind.SNAPSHOT, snapshot.epoch);
    }

    /** Assigns any other change to the current epoch, or to the epoch before the first snapshot that it predates. */
    public Provenance place(Provenance change) {
        long own = epoch;
        for (ConnectorSnapshot snapshot : snapshots) {
            if (change.isOfSameTable(snapshot.table) && snapshot.isAfterArriving(change)) {
                own = snapshot.epoch - 1;
                break;
            }
        }
        SourceTable table = tables.get(change.table());
        if (change.kind() == Provenance.Kind.LOG && own == epoch) {
            table.position = change.position().compareTo(table.position) > 0 ? change.position() : table.position;
            table.timeMicros = Math.max(table.timeMicros, change.logTime());
        }
        return own == change.epoch() ? change : change.as(change.kind(), own);
    }

    /**
     * Orders a tombstone against its row's newest version, and returns null if it has no effect. It is kept even if
     * there is no row yet, since an earlier change may still come from the key's previous partition.
     */
    @Nullable
    Provenance placeTombstone(Provenance given, @Nullable Version newest) {
        if (newest == null || newest.provenance().epoch() < loadEpoch) {
            return given.alone(loadEpoch, newest == null ? Times.BEGINNING : newest.timeMicros());
        }
        Provenance stored = newest.provenance();
        if (!stored.isOfSameTable(given.table())) {
            // The row has moved to another of the database tables.
            return null;
        } else if (given.isElsewhereThan(stored)) {
            return wasSentBefore(given, stored) ? null : given.alone(stored.epoch(), newest.timeMicros());
        }
        return newest.isDelete() ? null : stored.tombstone(newest.timeMicros());
    }

    /** Adds a truncate marker, or returns false if this truncate is already known. */
    public boolean truncate(Provenance placed, long timeMicros) {
        for (TruncateMarker known : truncateMarkers) {
            if (known.cause() == TruncateMarker.Cause.TRUNCATE
                    && placed.position().isKnown()
                    && compare(placed, true, known.provenance(), true) == 0) {
                return false;
            }
        }
        Provenance scoped = placed.in(placed.epoch() == epoch ? ++epoch : placed.epoch(), scopeOf(placed.table()));
        truncateMarkers.add(new TruncateMarker(TruncateMarker.Cause.TRUNCATE, timeMicros, scoped));
        return true;
    }

    /** Returns the table number for a marker. If the feed reads one table it is 0, to cover rows that name none too. */
    private int scopeOf(int table) {
        return tableNames().size() > 1 ? table : 0;
    }

    /** Negative if an arriving change comes before the stored one, positive if after it, and zero for a repeat. */
    int compare(Provenance change, boolean deletes, Provenance stored, boolean storedDeletes) {
        if (stored.epoch() < loadEpoch) {
            return 1;
        }
        if (!change.isOfSameTable(stored.table())) {
            return isEarlier(change.logTime(), stored.logTime()) ? -1 : 1;
        }
        if (wasSentBefore(change, stored)) {
            return -1;
        }
        int bySnapshot = Long.compare(snapshotEpoch(change), snapshotEpoch(stored));
        if (bySnapshot != 0) {
            return bySnapshot;
        }
        return switch (change.kind()) {
            case UNPOSITIONED, TOMBSTONE ->
                stored.kind() != Provenance.Kind.TOMBSTONE && isEarlier(change.sortTime(), stored.sortTime()) ? -1 : 1;
            case SNAPSHOT ->
                stored.kind() == Provenance.Kind.SNAPSHOT ? Long.compare(change.sortTime(), stored.sortTime()) : -1;
            case UNMARKED -> compareUnmarked(change, stored);
            case LOG -> compareInLog(change, deletes, stored, storedDeletes);
        };
    }

    /**
     * Orders changes from different partitions by when they were sent, if they have no position or time to order them.
     * Adding partitions to a topic moves its keys, and partitions are read at different speeds.
     */
    private static boolean wasSentBefore(Provenance change, Provenance stored) {
        boolean goesByArrival = change.kind() == Provenance.Kind.TOMBSTONE
                || stored.kind() == Provenance.Kind.TOMBSTONE
                || (change.kind() == Provenance.Kind.UNPOSITIONED
                        && stored.kind() == Provenance.Kind.UNPOSITIONED
                        && change.sortTime() == stored.sortTime());
        return goesByArrival && change.isElsewhereThan(stored) && isEarlier(change.sentTime(), stored.sentTime());
    }

    private static int compareUnmarked(Provenance row, Provenance stored) {
        if (row.logTime() == Times.BEGINNING || row.logTime() > stored.logTime()) {
            return 1;
        }
        boolean isSameRead = stored.kind() == Provenance.Kind.UNMARKED && row.logTime() == stored.logTime();
        return isSameRead ? Long.compare(row.sortTime(), stored.sortTime()) : -1;
    }

    private static int compareInLog(Provenance change, boolean deletes, Provenance stored, boolean storedDeletes) {
        if (stored.kind() == Provenance.Kind.SNAPSHOT || !stored.position().isKnown()) {
            return 1;
        }
        int byPosition = change.position().compareTo(stored.position());
        if (stored.kind() == Provenance.Kind.UNMARKED) {
            return byPosition < 0 && isEarlier(change.logTime(), stored.logTime()) ? -1 : 1;
        }
        if (hasChangedServer(change, stored)) {
            return change.partition() == 0 && isEarlier(change.logTime(), stored.logTime()) ? -1 : 1;
        }
        if (byPosition <= 0 && hasGoneBack(change, stored)) {
            return 1;
        }
        if (byPosition != 0) {
            return byPosition;
        }
        // At one position a delete comes before a create.
        return stored.kind() == Provenance.Kind.LOG ? Boolean.compare(storedDeletes, deletes) : -1;
    }

    private static boolean hasChangedServer(Provenance change, Provenance stored) {
        long server = change.position().server();
        return server != 0
                && stored.position().server() != 0
                && stored.position().server() != server;
    }

    /** Detects a restarted log, by a change that was made after another was read but has a lower position. */
    private static boolean hasGoneBack(Provenance change, Provenance stored) {
        return change.partition() != 0 && isEarlier(stored.readTime(), change.logTime() - SKEW_MICROS);
    }

    /** The epoch of the latest snapshot that a change is part of or follows. */
    private long snapshotEpoch(Provenance change) {
        for (int i = snapshots.size() - 1; i >= 0; i--) {
            ConnectorSnapshot snapshot = snapshots.get(i);
            if (change.isOfSameTable(snapshot.table)
                    && (change.epoch() >= snapshot.epoch || snapshot.isBeforeStored(change))) {
                return snapshot.epoch;
            }
        }
        return loadEpoch;
    }

    /** Whether two changes of a key have no load or snapshot between them. */
    boolean shareSnapshot(Provenance change, Provenance stored) {
        return stored.epoch() >= loadEpoch && snapshotEpoch(change) == snapshotEpoch(stored);
    }

    /** Returns the earliest time from which a truncate marker ends this version, or {@link Times#END} if none does. */
    public long clearedFrom(Provenance version) {
        long from = Times.END;
        for (int i = 0; i < truncateMarkers.size(); i++) {
            TruncateMarker marker = truncateMarkers.get(i);
            if (marker.timeMicros() < from && clears(marker, version)) {
                from = marker.timeMicros();
            }
        }
        return from;
    }

    private boolean clears(TruncateMarker marker, Provenance version) {
        Provenance own = marker.provenance();
        if (own.table() != 0 && own.table() != version.table()) {
            return false;
        }
        boolean cameBefore = version.epoch() < own.epoch();
        if (marker.cause() == TruncateMarker.Cause.LOAD) {
            return cameBefore;
        }
        if (own.epoch() < loadEpoch || version.epoch() < loadEpoch) {
            // A load of a topic reads old snapshots and truncates again, which must not end the versions since.
            return cameBefore && !hasLoadBetween(version.epoch(), own.epoch());
        }
        if (marker.cause() == TruncateMarker.Cause.SNAPSHOT) {
            return cameBefore && snapshotEpoch(version) < own.epoch();
        }
        int bySnapshot = Long.compare(snapshotEpoch(version), snapshotEpoch(own));
        if (bySnapshot != 0 || version.kind() == Provenance.Kind.SNAPSHOT) {
            return bySnapshot <= 0;
        }
        if (version.kind() == Provenance.Kind.LOG && own.position().isKnown() && !hasChangedServer(version, own)) {
            return version.position().compareTo(own.position()) < 0
                    ? !hasGoneBack(version, own)
                    : hasGoneBack(own, version);
        }
        return isEarlier(version.logTime(), own.logTime())
                || (cameBefore && !isEarlier(own.logTime(), version.logTime()));
    }

    private boolean hasLoadBetween(long earlier, long later) {
        for (TruncateMarker marker : truncateMarkers) {
            long begun = marker.provenance().epoch();
            if (marker.cause() == TruncateMarker.Cause.LOAD
                    && marker.provenance().table() == 0
                    && earlier < begun
                    && begun <= later) {
                return true;
            }
        }
        return false;
    }

    /** Drops the truncate markers that a later marker covers at every time that a row can still ask about. */
    public void dropCoveredMarkers(long earliestNeeded) {
        List<TruncateMarker> kept = new ArrayList<>();
        for (int i = truncateMarkers.size() - 1; i >= 0; i--) {
            TruncateMarker each = truncateMarkers.get(i);
            if (kept.stream()
                    .noneMatch(later -> later.timeMicros() <= earliestNeeded && clears(later, each.provenance()))) {
                kept.add(0, each);
            }
        }
        truncateMarkers.retainAll(kept);
    }
}
