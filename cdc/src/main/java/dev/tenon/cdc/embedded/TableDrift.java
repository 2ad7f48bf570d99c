package dev.tenon.cdc.embedded;

/**
 * A way in which a database table has changed without its log telling the rows.
 *
 * @param cause what has happened, as a clause that names the table
 */
record TableDrift(Kind kind, String cause) {
    /** Each kind costs a table a new snapshot. They differ for a source, and are in the order of their gravity. */
    enum Kind {
        /** The definition of a column has changed the values that it holds. A source reads on. */
        VALUES,
        /** Rows may have been updated or deleted. */
        CHANGES,
        /** Rows may have been inserted too. */
        INSERTS
    }
}
