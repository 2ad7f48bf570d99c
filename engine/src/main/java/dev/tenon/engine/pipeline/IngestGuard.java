package dev.tenon.engine.pipeline;

import dev.tenon.engine.task.Transaction;

/**
 * Runs first in each transaction of an ingest. It may add writes to the transaction, or return false to end the ingest.
 */
interface IngestGuard {
    IngestGuard NONE = (transaction, isLast) -> true;

    boolean admits(Transaction transaction, boolean isLast);
}
