package dev.tenon.engine.simulation;

/**
 * A value that a drawn query can read.
 *
 * @param waitUnits for an event time: its row has come out once the watermark passes the time plus so many units
 * @param isBound whether it is a window's bound, by which later steps can group
 */
record Column(Sql sql, Kind kind, int waitUnits, boolean isBound) {
    enum Kind {
        /** A long with few different values. */
        KEY,
        NUMBER,
        TEXT,
        ARRAY,
        /** An event time that is never NULL. */
        TIME,
        /** An event time that an outer join can leave NULL. */
        PADDED_TIME,
        /** A timestamp that is no event time. */
        INSTANT,
        /** A value that is only passed on, such as a double. */
        OTHER
    }

    Column(Sql sql, Kind kind) {
        this(sql, kind, 0, false);
    }

    static Column time(Sql sql, int waitUnits) {
        return new Column(sql, Kind.TIME, waitUnits, false);
    }

    boolean isEventTime() {
        return kind == Kind.TIME || kind == Kind.PADDED_TIME;
    }

    boolean isSortable() {
        return kind != Kind.ARRAY && kind != Kind.OTHER;
    }

    Column spelt(Sql other) {
        return new Column(other, kind, waitUnits, isBound);
    }

    Column waiting(int units) {
        return new Column(sql, kind, units, isBound);
    }

    Column padded() {
        return kind == Kind.TIME ? new Column(sql, Kind.PADDED_TIME, waitUnits, isBound) : this;
    }

    Column withoutEventTime() {
        return isEventTime() ? new Column(sql, Kind.INSTANT) : this;
    }
}
