package dev.tenon.engine.state;

import dev.tenon.engine.kept.Transaction;

/** Sees each transaction of an ingest first, and may add to it or end the ingest. */
interface Guard {
    Guard NONE = (transaction, isLast) -> true;

    boolean admits(Transaction transaction, boolean isLast);
}
