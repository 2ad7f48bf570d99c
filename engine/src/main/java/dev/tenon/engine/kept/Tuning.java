package dev.tenon.engine.kept;

/**
 * The sizes by which work and stored rows are divided. No result depends on them, and replicas need not agree on them.
 * Tests make them small, so that a few rows take the paths that millions do.
 *
 * @param maxRows inputs taken, or rows swept, in one commit
 * @param maxHeldBytes memory for one commit's work; past it, the work is divided
 * @param leastCapacity rows in the smallest generation; at least {@code rowsPerBucket}
 * @param sealBytes of a chunk: large enough that a field's overhead in Redis is small, small enough to rewrite for one
 *     event
 * @param maxCopyBytes copies of stored rows that one pipeline may hold, whatever room the process has
 * @param maxKeyRows see {@link KeyQuota}
 */
public record Tuning(
        int maxRows,
        long maxHeldBytes,
        int rowsPerBucket,
        long leastCapacity,
        int sealBytes,
        long maxCopyBytes,
        long maxKeyRows) {
    public static final Tuning DEFAULT = new Tuning(1 << 14, 24L << 20, 512, 4096, 768, Long.MAX_VALUE);

    public Tuning(
            int maxRows, long maxHeldBytes, int rowsPerBucket, long leastCapacity, int sealBytes, long maxCopyBytes) {
        this(maxRows, maxHeldBytes, rowsPerBucket, leastCapacity, sealBytes, maxCopyBytes, Long.MAX_VALUE);
    }

    public Tuning withMaxKeyRows(long rows) {
        return new Tuning(maxRows, maxHeldBytes, rowsPerBucket, leastCapacity, sealBytes, maxCopyBytes, rows);
    }
}
