package dev.tenon.engine.simulation;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/** A query to simulate, the rows that suit it, and what it must give. A result is its values, with commas between. */
interface Workload {
    /**
     * The rows that the sources send.
     *
     * @param units how long the sources run, in units of {@code unitMicros}
     * @param isCoarse whether times fall on a few instants, so that rows, changes and watermarks often share one
     */
    record Traffic(
            int keys, int leastRows, int mostRows, long firstMicros, int units, long unitMicros, boolean isCoarse) {}

    Traffic traffic();

    /** The names of those that it reads: the sources a, b and c, the changing table t and the fixed table u. */
    Set<String> feeds();

    /** The pipeline file's lines for the query and its settings. */
    String yaml();

    /** Whether the watermark, and not {@code deduplicate} alone, keeps every source's repeats out. */
    boolean judgesEverySource();

    /** How long it takes, after the input has ended, until no {@code retention} or {@code deduplicate} keeps anything. */
    long expiryMicros();

    /** Asks another engine for the results over these rows of each feed. */
    List<String> batchResults(Map<String, List<Object[]>> rows) throws SQLException;

    /** The greatest watermark at which a row of this time is not late, if the workload knows it exactly. */
    OptionalLong lastInTime(long time);

    /** A time that the watermark must pass before this result comes out. */
    OptionalLong heldUntil(String result, Map<String, Object[]> rowsById);

    /** Whether a result must have come out, once all rows are in and a tick has reached this watermark. */
    boolean isDue(String result, long watermark, Map<String, Object[]> rowsById);
}
