package dev.tenon.core.expr;

/** Counts the expressions that failed on a row. Not thread-safe. */
public final class Failures {
    private long count;

    public void add() {
        count++;
    }

    public void add(long more) {
        count += more;
    }

    public long count() {
        return count;
    }
}
