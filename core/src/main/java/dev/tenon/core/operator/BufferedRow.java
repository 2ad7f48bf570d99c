package dev.tenon.core.operator;

/** A row that a join has kept. */
public interface BufferedRow {
    Row row();

    boolean matched();

    /** Records that the row has found a partner. */
    void markMatched();
}
