package dev.tenon.engine.work;

import dev.tenon.engine.kept.Buffer;
import dev.tenon.engine.kept.Transaction;
import dev.tenon.join.step.Row;
import java.util.List;
import java.util.function.Consumer;

/** One join of the chain, with the rows that it keeps. It fetches and stores; the join decides. */
sealed interface Stage permits StreamStage, TableStage {
    /** Joins rows that come from the chain so far, rows of the join's own source, and rows from other shards. */
    void arrive(Transaction transaction, List<Row> left, List<Row> right, List<Handed> handed, Consumer<Row> out);

    /** Lets due rows go, as far as the transaction has room. Earlier joins are swept to the same horizon. */
    Swept sweep(Transaction transaction, Horizon horizon, Consumer<Row> out);

    List<Buffer> buffers();

    /** How many matches it has made in this process, committed or not. */
    long matches();
}
