package dev.tenon.core.table;

import dev.tenon.core.time.Times;

/**
 * What is kept of a change in order to put later ones before or after it; {@link ChangeOrder} compares them. A time
 * that the change does not give is {@link Times#BEGINNING}.
 *
 * @param epoch how many loads, snapshots and truncates came before it
 * @param table the number of its database table, from 1; 0 if it names none
 * @param position for a change that has none, that of the one before it
 * @param sortTime what orders changes that have no position. A tombstone has its predecessor's time here.
 * @param partition stands for the Kafka partition that it came in; 0 for none
 */
public record Provenance(
        Kind kind,
        long epoch,
        int table,
        LogPosition position,
        long logTime,
        long readTime,
        long sortTime,
        int partition) {
    /** What a change is, as far as its order goes. */
    public enum Kind {
        /** A plain row, or a change with no position. */
        UNPOSITIONED,
        SNAPSHOT,
        /** See {@link TableChange.Snapshot#UNMARKED}. */
        UNMARKED,
        LOG,
        TOMBSTONE
    }

    /** Creates the provenance of the start of an epoch. */
    static Provenance of(long epoch, int table) {
        return new Provenance(
                Kind.SNAPSHOT, epoch, table, LogPosition.UNKNOWN, Times.BEGINNING, Times.BEGINNING, Times.BEGINNING, 0);
    }

    Provenance as(Kind newKind, long newEpoch) {
        return new Provenance(newKind, newEpoch, table, position, logTime, readTime, sortTime, partition);
    }

    Provenance in(long newEpoch, int newTable) {
        return new Provenance(kind, newEpoch, newTable, position, logTime, readTime, sortTime, partition);
    }

    /** Gives a change with no position the position of the change directly before it. */
    Provenance after(Provenance before) {
        return new Provenance(kind, epoch, table, before.logPosition(), logTime, readTime, sortTime, partition);
    }

    /** Returns the provenance of a tombstone that deletes the version with this provenance and time. */
    Provenance tombstone(long timeMicros) {
        return new Provenance(Kind.TOMBSTONE, epoch, table, logPosition(), logTime, readTime, timeMicros, partition);
    }

    /** Returns the provenance of a tombstone that keeps its own position, and follows a version of this time. */
    Provenance alone(long newEpoch, long timeMicros) {
        return new Provenance(kind, newEpoch, table, position, logTime, readTime, timeMicros, partition);
    }

    /** Whether both came over Kafka, in different partitions. */
    boolean isElsewhereThan(Provenance other) {
        return partition != 0 && other.partition != 0 && partition != other.partition;
    }

    /** When it was sent to its topic, as nearly as is known. */
    long sentTime() {
        return readTime == Times.BEGINNING ? logTime : readTime;
    }

    /** Returns the position, except for a snapshot row, since a transaction open during a snapshot lies before it. */
    private LogPosition logPosition() {
        return kind == Kind.SNAPSHOT || kind == Kind.UNMARKED ? LogPosition.UNKNOWN : position;
    }

    public boolean isOfSameTable(int other) {
        return table == other || table == 0 || other == 0;
    }

    /** Whether both times are given, and the first is the earlier. */
    static boolean isEarlier(long time, long other) {
        return time != Times.BEGINNING && time < other;
    }
}
