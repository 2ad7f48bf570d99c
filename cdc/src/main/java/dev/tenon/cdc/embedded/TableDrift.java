package dev.tenon.cdc.embedded;

/**
 * A change of a database table whose effect on the rows is not in the log.
 *
 * @param cause what has happened, as a clause that names the table
 */
record TableDrift(Kind kind, String cause) {
    /** The kinds, from least to most severe. Each costs a table a new snapshot; they differ only for a source. */
    enum Kind {
        /** The definition of a column has changed the values that it holds. A source reads on. */
        VALUES,
        /** Rows may have been updated or deleted. */
        CHANGES,
        /** Rows may have been inserted too. */
        INSERTS
    }
}
