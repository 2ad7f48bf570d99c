package dev.tenon.core.operator;

import dev.tenon.core.expr.Failures;
import dev.tenon.core.spec.Table;
import org.jspecify.annotations.Nullable;

/** What the engine gives one operator: its named state, and the commit in progress. Only a stateful node has state. */
public interface OperatorContext {
    /**
     * Declares a buffer for the stored columns of an input. Call it while the operator is made.
     *
     * @param name tells an input's buffers apart; empty for its main one. It is stored.
     * @param matchEndsRow whether a row that is marked as matched is kept no longer
     */
    TimeBuffer buffer(int input, String name, boolean matchEndsRow);

    TableView table(Table table);

    /** Reads all that the operator's buffers have been asked for, in one round trip. */
    void fetch();

    /** A stored number; null if it is not set. Every commit writes all of these, so they must be few. */
    @Nullable
    Long number(String group, String name);

    void setNumber(String group, String name, long value);

    void clearNumbers(String group);

    /** The wall clock, which stands still during a commit. */
    long nowMicros();

    /** Counts the expressions that fail in this commit. */
    Failures failures();

    /** Accounts for memory. If the commit gets too large, the engine gives it up, and tries again with fewer rows. */
    void hold(long bytes);

    /** Whether the commit has been cut down to one row, so that an operator must page that row's work itself. */
    boolean mustPage();

    /** Whether paged work is to stop here, leaving room for what later operators make of it. */
    boolean isFull();

    OperatorListener listener();
}
