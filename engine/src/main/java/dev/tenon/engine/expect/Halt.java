package dev.tenon.engine.expect;

import dev.tenon.engine.kept.Transaction;
import java.util.Map;

/** Ends a transaction, without a commit, at a breach that is to stop the pipeline. */
public final class Halt extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Breach breach;
    private final transient Map<String, Long> remembered;

    /** @param remembered numbers for the header, by which the same breach does not stop the pipeline again */
    Halt(Breach breach, Map<String, Long> remembered) {
        super(breach.message(), null, false, false);
        this.breach = breach;
        this.remembered = remembered;
    }

    /** Stops the pipeline, in a transaction of its own. */
    public void store(Transaction transaction) {
        if (transaction.header().stopped == null) {
            transaction.header().numbers.putAll(remembered);
            Pause.begin(transaction, breach);
        }
    }
}
