package dev.tenon.core.table;

/**
 * A place in a database's log: PostgreSQL's is (0, lsn, 0), MySQL's (file number, pos, row).
 *
 * @param server the server that wrote it, or 0 if none is named. Two servers' positions say nothing of their order.
 */
public record LogPosition(long server, long file, long offset, long row) implements Comparable<LogPosition> {
    /** For a change that names no position: it is ordered by its time, or else by its arrival. */
    public static final LogPosition UNKNOWN = new LogPosition(-1, 0, 0);

    public LogPosition(long file, long offset, long row) {
        this(0, file, offset, row);
    }

    public boolean isKnown() {
        return file >= 0;
    }

    @Override
    public int compareTo(LogPosition other) {
        if (file != other.file) {
            return Long.compare(file, other.file);
        }
        return offset != other.offset ? Long.compare(offset, other.offset) : Long.compare(row, other.row);
    }
}
