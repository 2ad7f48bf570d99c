package dev.tenon.cdc;

import java.util.Optional;

/** A change of a database table whose effect on the rows is not in the log. The cause is a clause naming the table. */
record TableDrift(Kind kind, String cause) {
    /** The kinds, from least to most severe. Each costs a table a new snapshot; they differ only for a source. */
    enum Kind {
        /** The definition of a column has changed the values that it holds. A source reads on. */
        VALUES,
        /** Rows may have been updated or deleted. */
        CHANGES,
        /** Rows may have been inserted too. */
        INSERTS;

        /** Returns a drift of this kind, with the table's name in place of the {@code %s} in its cause. */
        Optional<TableDrift> of(String cause, String table) {
            return Optional.of(new TableDrift(this, cause.replace("%s", table)));
        }
    }
}
