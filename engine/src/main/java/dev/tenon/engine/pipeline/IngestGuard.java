package dev.tenon.engine.pipeline;

import dev.tenon.engine.task.Transaction;

/** Sees each transaction of an ingest first, and may add to it or end the ingest. */
interface IngestGuard {
    IngestGuard NONE = (transaction, isLast) -> true;

    boolean admits(Transaction transaction, boolean isLast);
}
