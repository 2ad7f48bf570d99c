package dev.tenon.core.table;

import static dev.tenon.core.table.Provenance.isEarlier;

import dev.tenon.core.time.Times;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one snapshot that a connector took. Its events carry no id of the snapshot, and over Kafka they
 * are spread over partitions that are read at different speeds; so rows and changes are placed by their positions and
 * times.
 */
public final class ConnectorSnapshot {
    /** MySQL's times are in whole seconds, and are those at which its statements began. */
    private static final long STATEMENT_MICROS = 5_000_000;

    /** A change that arrives after the snapshot, and may be in order, counts as older only if it is this much older. */
    private static final long WIDE_MARGIN_MICROS = 60_000_000;

    public long epoch;
    public int table;

    /** The partition of the first row that arrived. */
    public int partition;

    /** Whether this is the table's initial snapshot, whose rows count as valid from the beginning of time. */
    public boolean isFirst;

    public boolean isOpen;
    public boolean hasLastRow;

    /** The position of the row that is marked as the first, once that has arrived. */
    public @Nullable LogPosition firstRow;

    public LogPosition lowest = LogPosition.UNKNOWN;
    public LogPosition highest = LogPosition.UNKNOWN;
    public long firstTime = Times.BEGINNING;
    public long lastTime = Times.BEGINNING;
    public long readTime = Times.BEGINNING;

    /** The log position that changes had reached before this snapshot. */
    public LogPosition positionBefore = LogPosition.UNKNOWN;

    public long timeBefore = Times.BEGINNING;

    /** Whether a row lies within the range of the rows seen so far, as a redelivered row does. */
    boolean contains(Provenance row, TableChange.Snapshot mark) {
        boolean isIdentified = row.position().isKnown() || row.logTime() != Times.BEGINNING;
        boolean goesOn = isOpen && mark != TableChange.Snapshot.FIRST_ROW;
        return isIdentified && spans(row.position()) && (row.logTime() <= lastTime || goesOn) && !restartsAt(row, mark);
    }

    /** Whether a row that it does not contain is a further one of this snapshot, and not the start of the next. */
    boolean isContinuedBy(Provenance row, TableChange.Snapshot mark) {
        boolean isFirstRow = mark == TableChange.Snapshot.FIRST_ROW;
        if (bothWereTimed(row) && !spans(row.position())) {
            // Only a connector reports read times, and it gives all rows of one snapshot the same position.
            return false;
        }
        if (isOpen) {
            return !restartsAt(row, mark) && !(isFirstRow && row.logTime() > lastTime);
        }
        return (!hasLastRow && !isFirstRow && row.position().isKnown() && spans(row.position()))
                || (isInAnotherPartition(row) && row.logTime() <= lastTime && !restartsAt(row, mark));
    }

    /** Whether a row belongs to an earlier snapshot, and arrives only now because its partition is behind. */
    boolean supersedes(Provenance row) {
        return isInAnotherPartition(row) && !spans(row.position()) && isEarlier(row.readTime(), readTime);
    }

    void add(Provenance row, TableChange.Snapshot mark) {
        lowest = !lowest.isKnown() || row.position().compareTo(lowest) < 0 ? row.position() : lowest;
        highest = row.position().compareTo(highest) > 0 ? row.position() : highest;
        firstTime = firstTime == Times.BEGINNING || isEarlier(row.logTime(), firstTime) ? row.logTime() : firstTime;
        lastTime = Math.max(lastTime, row.logTime());
        readTime = readTime == Times.BEGINNING || isEarlier(row.readTime(), readTime) ? row.readTime() : readTime;
        firstRow = mark == TableChange.Snapshot.FIRST_ROW ? row.position() : firstRow;
        hasLastRow |= mark == TableChange.Snapshot.LAST_ROW;
    }

    /** Whether a change that arrives now was made before this snapshot: it was redelivered, overtaken or behind. */
    boolean isAfterArriving(Provenance change) {
        if (change.partition() != 0 && bothWereTimed(change)) {
            return isInAnotherPartition(change) && change.readTime() < readTime;
        }
        if (!isEarlier(change.logTime(), firstTime)) {
            return false;
        }
        if (change.logTime() <= timeBefore && change.position().compareTo(positionBefore) <= 0) {
            return true;
        }
        if (isFirst) {
            // The first to be read need not be the first that was taken: another partition may have earlier changes.
            return isInAnotherPartition(change)
                    && change.position().isKnown()
                    && change.position().compareTo(lowest) < 0;
        }
        if (change.partition() != 0 && change.partition() == partition) {
            return false;
        }
        boolean isLower = change.position().compareTo(lowest) <= 0;
        if (bothWereTimed(change)) {
            return change.readTime() < readTime && (isLower || lowest.compareTo(positionBefore) < 0);
        }
        return isLower && change.logTime() < firstTime - (change.partition() == 0 ? WIDE_MARGIN_MICROS : 0);
    }

    /** Whether a change stored before this snapshot arrived is still newer, because its partition was ahead. */
    boolean isBeforeStored(Provenance change) {
        boolean isLoneTombstone = change.kind() == Provenance.Kind.TOMBSTONE && change.logTime() == Times.BEGINNING;
        if (isLoneTombstone || !isInAnotherPartition(change)) {
            return false;
        }
        if (bothWereTimed(change)) {
            return change.readTime() >= readTime;
        }
        long margin = change.position().compareTo(highest) > 0 ? STATEMENT_MICROS : 0;
        return firstTime != Times.BEGINNING && change.logTime() >= firstTime - margin;
    }

    private boolean restartsAt(Provenance row, TableChange.Snapshot mark) {
        return mark == TableChange.Snapshot.FIRST_ROW && firstRow != null && firstRow.compareTo(row.position()) != 0;
    }

    private boolean spans(LogPosition position) {
        return position.compareTo(lowest) >= 0 && position.compareTo(highest) <= 0;
    }

    private boolean isInAnotherPartition(Provenance change) {
        return change.partition() != 0 && change.partition() != partition;
    }

    private boolean bothWereTimed(Provenance change) {
        return change.readTime() != Times.BEGINNING && readTime != Times.BEGINNING;
    }
}
