package dev.tenon.join.table;

/** A place in a database's log: PostgreSQL's is (0, lsn, 0), MySQL's (file number, pos, row), a file's (0, line, 0). */
public record LogPosition(long file, long offset, long row) implements Comparable<LogPosition> {
    /** For a change that names no position: it is ordered by its time, then by its arrival. */
    public static final LogPosition UNKNOWN = new LogPosition(-1, 0, 0);

    /** For a tombstone, which has no time of its own: it follows what came before it, and yields to what comes next. */
    public static final LogPosition TOMBSTONE = new LogPosition(Integer.MAX_VALUE, 0, 0);

    @Override
    public int compareTo(LogPosition other) {
        if (file != other.file) {
            return Long.compare(file, other.file);
        }
        return offset != other.offset ? Long.compare(offset, other.offset) : Long.compare(row, other.row);
    }
}
